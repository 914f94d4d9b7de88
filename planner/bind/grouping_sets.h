#pragma once

#include "planner/catalog/builtins.h"
#include "planner/plan/logical_plan.h"

namespace weir {

/// The items of one grouping set.
using GroupingSet = std::vector<const ast::Expr*>;

/// Spells out `ROLLUP`, `CUBE` and `GROUPING SETS`. A plain `GROUP BY` is one set.
std::vector<GroupingSet> expand_grouping_sets(std::span<const ast::Expr> items, const Builtins& builtins);

/// Until the sets are split, `GROUPING(a, b)` is held among the aggregate's calls.
inline constexpr std::string_view grouping_function = "GROUPING";

/// Gives the union of one aggregate for each set. A set says which of the aggregate's keys it has, and the others are
/// NULL in its rows. `shape` is that of the aggregate's own rows.
LogicalNode aggregate_each_set(const LogicalNode& input, const Aggregate& aggregate, Shape shape,
                               const std::vector<std::vector<bool>>& sets);

}  // namespace weir
