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

  /// Binds the body of the user's function that has this name, for a call among the expressions of `caller`.
  using BindBody = std::function<Expr(const ast::Name& function, const SubqueryBinder& caller)>;

  SubqueryBinder(QueryContext& context, BindQuery bind_query, BindBody bind_body)
      : mode_(context.mode),
        bind_query_(std::move(bind_query)),
        bind_body_(std::move(bind_body)),
        joins_(std::make_shared<SubqueryJoins>(context)) {}

  /// Makes this the binder for the body of `function`, whose subqueries are joined with the rows of `caller`.
  void serve(const SubqueryBinder& caller, const ast::Name& function) {
    joins_ = caller.joins_;
    function_ = function.text;
    call_ = caller.function_.empty() ? function.span : caller.call_;
  }

  Bound bind(const ast::Subquery& subquery, const ExpressionBinder& binder, Span span);
  /// Returns the body of a function that has a subquery. It reads the function's parameters as columns.
  Expr body_of(const ast::Name& function) const { return bind_body_(function, *this); }
  SubqueryJoins& joins() { return *joins_; }

 private:
  class Question;

  QueryMode mode_;
  BindQuery bind_query_;
  BindBody bind_body_;
  std::shared_ptr<SubqueryJoins> joins_;
  /// The function whose body is being bound, if any. The same text can mean something else in its caller.
  std::string function_;
  /// Where the query calls that function. Errors point there, since the body is in another script.
  Span call_;
};

}  // namespace weir
