#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/plan/logical_plan.h"

namespace weir {

/// A query's output columns, and after them the hidden ones that only `ORDER BY` and `DISTINCT ON` read.
struct SelectList {
  Schema schema;
  std::vector<Expr> leaves;
  std::vector<SortKey> order;
  /// The leaves of `DISTINCT ON`.
  std::vector<size_t> distinct_on{};
};

SelectList bind_select_list(const ast::Query& query, const ExpressionBinder& binder);

/// Computes `list` over `input`. Any part of the input's key that the list leaves out is kept in hidden leaves.
LogicalNode project(LogicalNode input, const SelectList& list);

}  // namespace weir
