#pragma once

#include <functional>
#include <map>

#include "planner/bind/query_context.h"
#include "planner/catalog/stand_ins.h"
#include "planner/plan/step_expressions.h"
#include "planner/rewrite/filters.h"

namespace weir {

/// What an expression asks of a subquery, as a plan with at most one row for each row of the query around it.
struct SubqueryAnswer {
  /// The plan, which may read parameters. See decorrelation.h.
  LogicalNode rows;
  size_t parameters = 0;
  /// How many of the first leaves of `rows` must equal values of the outer row, as for `IN`.
  size_t matched = 0;
  Span span;
};

/// Joins the rows of one query with the answers of its subqueries. Until then, expressions hold a stand-in for each
/// leaf of an answer. A stand-in is NULL where the answer has no row. Its arguments are the values of the parameters
/// and then the matched values, so whatever rewrites an expression rewrites those too.
///
/// A test that only rows with an answer can pass becomes an inner join, which is a semi join since answers are unique.
/// A comparison with an answer that can change becomes a `Threshold`. Everything else is a left join.
class SubqueryJoins {
 public:
  static constexpr std::string_view stand_in_function = "SUBQUERY";

  explicit SubqueryJoins(QueryContext& context) : context_(context) {}

  /// Returns the answer's number. Answers with one `name` are the same, so only the first is kept.
  size_t add(const std::string& name, SubqueryAnswer answer);
  const std::vector<SubqueryAnswer>& answers() const { return answers_; }
  Expr stand_in(size_t answer, size_t leaf, std::vector<Expr> arguments);

  /// Replaces the stand-ins in the expressions that `for_each` visits, by appending hidden leaves to `rows`. Returns
  /// whether there were any. If so, the rows have lost their watermark.
  bool attach(LogicalNode& rows, const std::function<void(const ExprEditor&)>& for_each);
  /// Replaces the stand-ins in `condition`, and then filters `rows` by it.
  LogicalNode filtered(LogicalNode rows, Expr condition);
  /// Replaces the stand-ins in the `ON` condition of a join that has just been made, and adds the condition to the
  /// join.
  void add_join_condition(LogicalNode& join, Expr condition);

 private:
  class Joiner;

  struct Place {
    size_t answer;
    size_t leaf;

    bool operator==(const Place&) const = default;
  };

  void attach_to_sides(LogicalNode& join, Expr& condition);

  QueryContext& context_;
  std::vector<SubqueryAnswer> answers_;
  std::map<std::string, size_t> numbers_;
  /// The answer and the leaf that each stand-in refers to, indexed by the stand-in's `column`.
  std::vector<Place> places_;
};

}  // namespace weir
