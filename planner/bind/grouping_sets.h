#pragma once

#include "planner/catalog/builtins.h"
#include "planner/plan/logical_plan.h"

namespace weir {

/// The items of one grouping set.
using GroupingSet = std::vector<const ast::Expr*>;

/// Spells out `ROLLUP`, `CUBE` and `GROUPING SETS`. A plain `GROUP BY` is one set.
std::vector<GroupingSet> expand_grouping_sets(std::span<const ast::Expr> items, const Builtins& builtins);

/// `GROUPING(a, b)` is kept among the aggregate's calls under this name, until `aggregate_each_set` replaces it.
inline constexpr std::string_view grouping_function = "GROUPING";

/// Returns the union of one aggregate for each grouping set. A set has a flag for each key of `aggregate`, and the keys
/// that it lacks are NULL in its rows. `shape` is the shape of the aggregate's output.
LogicalNode aggregate_each_set(const LogicalNode& input, const Aggregate& aggregate, Shape shape,
                               const std::vector<std::vector<bool>>& sets);

}  // namespace weir
