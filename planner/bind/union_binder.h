#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/bind/query_context.h"
#include "planner/plan/logical_plan.h"

/// Returns the `UNION ALL` of `branches`. Each column has the common type of all branches, and the name from the first.
/// `spans` has each branch's place in the script, for errors.
namespace weir {

/// The columns are named as those of the first. `spans` has one for each.
LogicalNode union_of(std::vector<LogicalNode> branches, std::span<const Span> spans, const ExpressionBinder& binder);

/// Builds `INTERSECT` or `EXCEPT` by counting each distinct row on either side. `both` is the `union_of` the two sides.
LogicalNode intersection_or_difference(ast::SetOperator set_operator, LogicalNode both, QueryMode mode);

LogicalNode bind_values(std::span<const ast::ValuesRow> rows, const ExpressionBinder& binder);

}  // namespace weir
