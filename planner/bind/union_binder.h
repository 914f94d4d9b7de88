#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/bind/query_context.h"
#include "planner/plan/logical_plan.h"

/// Rows from several places as one table, whose columns have the types that all of theirs convert to.
namespace weir {

/// The columns are named as those of the first. `spans` has one for each.
LogicalNode union_of(std::vector<LogicalNode> branches, std::span<const Span> spans, const ExpressionBinder& binder);

/// `both` is the `union_of` the two sides. It counts each distinct row on either side.
LogicalNode intersection_or_difference(ast::SetOperator set_operator, LogicalNode both, QueryMode mode);

LogicalNode bind_values(std::span<const ast::ValuesRow> rows, const ExpressionBinder& binder);

}  // namespace weir
