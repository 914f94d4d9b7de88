#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/plan/logical_plan.h"

/// Rows from several places as one table, whose columns have the types that all of theirs convert to.
namespace weir {

/// The columns are named as those of the first. `spans` has one for each.
LogicalNode union_of(std::vector<LogicalNode> branches, std::span<const Span> spans, const ExpressionBinder& binder);

LogicalNode bind_values(std::span<const ast::ValuesRow> rows, const ExpressionBinder& binder);

}  // namespace weir
