#pragma once

#include <functional>

#include "planner/bind/expression_binder.h"
#include "planner/rewrite/subquery_joins.h"

namespace weir {

/// The query around a subquery, as that subquery sees it.
class OuterQuery {
 public:
  /// `binder` binds the expression that contains the subquery, and must outlive this object.
  explicit OuterQuery(const ExpressionBinder& binder) : binder_(binder) {}

  bool knows(const ast::Expr& reference) const { return binder_.knows(reference); }
  /// Makes the column that `reference` names a parameter of the subquery.
  Bound bind(const ast::Expr& reference);
  /// The value of each parameter, over the outer query's rows.
  const std::vector<Expr>& parameters() const { return parameters_; }

 private:
  const ExpressionBinder& binder_;
  std::vector<Expr> parameters_;
};

/// Binds the subqueries in the expressions of one query. Each becomes a placeholder, which `joins()` later replaces.
class SubqueryBinder {
 public:
  using BindQuery = std::function<LogicalNode(const ast::Query&, OuterQuery&)>;

  SubqueryBinder(QueryContext& context, BindQuery bind_query)
      : mode_(context.mode), bind_query_(std::move(bind_query)), joins_(context) {}

  Bound bind(const ast::Subquery& subquery, const ExpressionBinder& binder, Span span);
  SubqueryJoins& joins() { return joins_; }

 private:
  class Question;

  QueryMode mode_;
  BindQuery bind_query_;
  SubqueryJoins joins_;
};

}  // namespace weir
