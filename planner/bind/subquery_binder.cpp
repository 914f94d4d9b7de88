#include "planner/bind/subquery_binder.h"

#include "planner/plan/comparisons.h"
#include "planner/rewrite/building.h"
#include "planner/rewrite/decorrelation.h"

namespace weir {
namespace {

Expr parameter_at(size_t number, const SqlType& type) {
  Expr parameter = Expr::call(std::string(parameter_function), {}, type);
  parameter.column = number;
  return parameter;
}

Expr choice(Expr test, Expr if_true, Expr otherwise) {
  return predicate("CASE", {std::move(test), std::move(if_true), std::move(otherwise)});
}

Expr null_where(Expr test) {
  return choice(std::move(test), Expr::constant({}, {TypeKind::boolean}), boolean_constant(false));
}

/// Null unless `rows` are computed from the one row of an aggregate with no `GROUP BY`.
const Aggregate* total_under(const LogicalNode& rows) {
  const auto* aggregate =
      std::holds_alternative<Project>(rows.operation) ? std::get_if<Aggregate>(&rows.inputs[0].operation) : nullptr;
  return aggregate != nullptr && aggregate->keys.empty() && aggregate->window.kind == WindowKind::global ? aggregate
                                                                                                         : nullptr;
}

}  // namespace

/// One subquery, whose query has been bound.
class SubqueryBinder::Question {
 public:
  Question(SubqueryBinder& owner, const ast::Subquery& subquery, const ExpressionBinder& binder, Span span)
      : joins_(*owner.joins_),
        function_(owner.function_),
        call_(owner.call_),
        mode_(owner.mode_),
        subquery_(subquery),
        binder_(binder),
        span_(span) {
    OuterQuery outer(binder);
    rows_ = owner.bind_query_(*subquery.query, outer);
    parameters_ = outer.parameters();
  }

  Bound scalar() {
    check_columns(1);
    Bound value{rows_.shape.schema[0].type, {}};
    const size_t width = leaf_count(value.type);
    if (!parameters_.empty() && total_under(rows_) != nullptr) {
      value.leaves = total(width);
    } else if (rows_.shape.full_key().empty()) {
      value.leaves = ask("row", rows_);
      value.leaves.resize(width);
    } else {
      value.leaves = only_row(width);
    }
    return value;
  }

  Expr exists() {
    return choice(ask("exists", distinct_values(rows_, {}, mode_)).back(), boolean_constant(true),
                  boolean_constant(false));
  }

  /// TRUE if the comparison is true for some row. Otherwise NULL if it is NULL for some row, and else FALSE.
  Expr any(const std::string& comparison) {
    const auto* row = std::get_if<ast::Call>(&subquery_.tested->node);
    const bool is_row = row != nullptr && same_name(row->name.text, "ROW");
    std::vector<Expr> tested;
    for (const ast::Expr& each : is_row ? std::span(row->arguments) : std::span(subquery_.tested.get(), 1))
      tested.push_back(binder_.bind_scalar(each));
    check_columns(tested.size());
    if (leaf_count(rows_.shape.schema) != tested.size() || (tested.size() > 1 && comparison != "="))
      throw unsupported("comparing a ROW with a subquery other than by (a, b) IN (SELECT x, y …)", span_);
    return choice(comparison == "=" ? is_among(tested) : holds_for_extreme(comparison, tested[0]),
                  boolean_constant(true),
                  null_where(tested.size() == 1 ? meets_null(tested[0]) : may_be_among(tested)));
  }

 private:
  void check_columns(size_t wanted) const {
    if (rows_.shape.schema.size() == wanted) return;
    throw UserError(ErrorCode::invalid,
                    fmt::format("this subquery must give {}, but it gives {}", counted(wanted, "column"),
                                rows_.shape.schema.size()),
                    span_);
  }

  Expr compared(const std::string& comparison, Expr a, Expr b) const {
    return binder_.apply({comparison, subquery_.comparison.span}, {std::move(a), std::move(b)});
  }

  /// Returns a stand-in for each leaf of `answer`. The last `matched` of the `further` values must equal its first
  /// leaves, and the others are further parameters.
  std::vector<Expr> ask(const std::string& what, LogicalNode answer, const std::vector<Expr>& further = {},
                        size_t matched = 0) {
    std::vector<Expr> arguments = parameters_;
    arguments.insert(arguments.end(), further.begin(), further.end());
    std::string name = fmt::format("{}: {} of {} for", function_, what, subquery_.text);
    for (const Expr& argument : arguments) name += ' ' + to_string(argument.type);
    const size_t width = answer.shape.leaves.size();
    const size_t number =
        joins_.add(name, {std::move(answer), arguments.size() - matched, matched, function_.empty() ? span_ : call_});
    std::vector<Expr> leaves;
    for (size_t leaf = 0; leaf < width; ++leaf) leaves.push_back(joins_.stand_in(number, leaf, arguments));
    return leaves;
  }

  /// The first stand-in is TRUE if `input` has rows. Then come the calls.
  std::vector<Expr> ask_aggregates(const std::string& what, LogicalNode input, std::vector<AggregateCall> calls) {
    return ask(what, grouped(std::move(input), {boolean_constant(true)}, std::move(calls), mode_));
  }

  /// The outer row computes the subquery's value from the aggregates. So values with no input need no row.
  std::vector<Expr> total(size_t width) {
    const std::vector<AggregateCall> calls = total_under(rows_)->calls;
    const std::vector<Expr> results = ask_aggregates("total", std::move(rows_.inputs[0].inputs[0]), calls);
    const std::function<Expr(Expr)> outside = [&](Expr expr) {
      if (expr.is_column()) return result_or_empty(calls[expr.column], results[0], results[1 + expr.column]);
      if (expr.function == parameter_function) return parameters_[expr.column];
      for (Expr& argument : expr.arguments) argument = outside(std::move(argument));
      return expr;
    };
    std::vector<Expr> leaves;
    for (size_t leaf = 0; leaf < width; ++leaf)
      leaves.push_back(outside(std::get<Project>(rows_.operation).columns[leaf].value()));
    return leaves;
  }

  std::vector<Expr> only_row(size_t width) {
    std::vector<AggregateCall> calls{count_of_rows()};
    for (const Expr& leaf : leaves_from(rows_.shape, 0, width)) calls.push_back(extreme("MIN", leaf));
    const std::vector<Expr> results = ask_aggregates("only row", std::move(rows_), std::move(calls));
    std::vector<Expr> leaves;
    for (const Expr& value : std::span(results).subspan(2))
      leaves.push_back(Expr::call("ONLY ROW", {results[1], value}, value.type));
    return leaves;
  }

  Expr is_among(const std::vector<Expr>& tested) {
    std::array<std::vector<Expr>, 2> sides;
    for (size_t i = 0; i < tested.size(); ++i) {
      Expr equality = compared("=", tested[i], rows_.shape.leaf(i));
      for (const size_t side : {0U, 1U}) sides.at(side).push_back(std::move(equality.arguments[side]));
    }
    return ask("values", distinct_values(rows_, sides[1], mode_), sides[0], tested.size()).back();
  }

  /// A value is greater than some row exactly if it is greater than the least, and so on.
  Expr holds_for_extreme(const std::string& comparison, const Expr& tested) {
    const auto against = [&](const char* function) {
      return compared(comparison, tested,
                      ask_aggregates(function, rows_, {extreme(function, rows_.shape.leaf(0))}).back());
    };
    return comparison == "<>" ? predicate("OR", {against("MIN"), against("MAX")})
                              : against(comparison[0] == '>' ? "MIN" : "MAX");
  }

  /// Whether there is a row whose comparison with `tested` is NULL. Its answer changes only with the first row and the
  /// first NULL.
  Expr meets_null(const Expr& tested) {
    const std::vector<Expr> results =
        ask_aggregates("NULLs", rows_, {extreme("MAX", predicate("IS NULL", {rows_.shape.leaf(0)}))});
    return predicate("OR", {results[1], predicate("AND", {results[0], predicate("IS NULL", {tested})})});
  }

  /// The same for several values. Only pairs of which one has a NULL are compared.
  Expr may_be_among(const std::vector<Expr>& tested) {
    std::vector<Expr> equalities;
    std::vector<Expr> own_nulls;
    std::vector<Expr> tested_nulls;
    for (size_t i = 0; i < tested.size(); ++i) {
      const Expr parameter = parameter_at(parameters_.size() + i, tested[i].type);
      equalities.push_back(compared("=", parameter, rows_.shape.leaf(i)));
      own_nulls.push_back(predicate("IS NULL", {rows_.shape.leaf(i)}));
      tested_nulls.push_back(predicate("IS NULL", {parameter}));
    }
    const Expr is_unknown = predicate("IS NULL", {conjunction_of(std::move(equalities))});
    const auto ask_where = [&](const char* what, std::vector<Expr> nulls) {
      LogicalNode pairs = filtered(rows_, conjunction_of({predicate("OR", std::move(nulls)), is_unknown}));
      return ask(what, distinct_values(std::move(pairs), {}, mode_), tested).back();
    };
    return predicate(
        "OR", {ask_where("own NULLs", std::move(own_nulls)), ask_where("tested NULLs", std::move(tested_nulls))});
  }

  SubqueryJoins& joins_;
  const std::string& function_;
  Span call_;
  QueryMode mode_;
  const ast::Subquery& subquery_;
  const ExpressionBinder& binder_;
  Span span_;
  LogicalNode rows_;
  std::vector<Expr> parameters_;
};

Bound OuterQuery::bind(const ast::Expr& reference) {
  Bound bound = binder_.bind(reference);
  for (Expr& leaf : bound.leaves) {
    const auto number = static_cast<size_t>(std::ranges::find(parameters_, leaf) - parameters_.begin());
    if (number == parameters_.size()) parameters_.push_back(leaf);
    leaf = parameter_at(number, parameters_[number].type);
  }
  return bound;
}

Bound SubqueryBinder::bind(const ast::Subquery& subquery, const ExpressionBinder& binder, Span span) {
  using enum ast::Subquery::Kind;
  Question question(*this, subquery, binder, span);
  const std::string& comparison = subquery.comparison.text;
  Bound bound =
      subquery.kind == scalar
          ? question.scalar()
          : Bound::scalar(subquery.kind == exists ? question.exists()
                          : subquery.kind == any  ? question.any(comparison)
                                                  : predicate("NOT", {question.any(negated_comparison(comparison))}));
  check_size(bound.leaves[0], span);
  return bound;
}

}  // namespace weir
