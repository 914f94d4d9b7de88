#include "planner/rewrite/subquery_joins.h"

#include <iterator>
#include <utility>

#include "planner/bind/join_binder.h"
#include "planner/plan/comparisons.h"
#include "planner/rewrite/building.h"
#include "planner/rewrite/clock_filters.h"
#include "planner/rewrite/clock_marks.h"
#include "planner/rewrite/decorrelation.h"
#include "planner/shape/clock_use.h"

namespace weir {
namespace {

bool is_stand_in(const Expr& expr) { return expr.function == SubqueryJoins::stand_in_function; }
bool has_stand_in(const Expr& expr) { return calls(expr, SubqueryJoins::stand_in_function); }

bool is_null_with_no_answer(const Expr& expr) {
  static const std::set<std::string> strict{"+", "-", "*", "/", "CAST", "CLAMPING CAST", "ONLY ROW"};
  return is_stand_in(expr) || ((strict.contains(expr.function) || is_comparison(expr.function)) &&
                               std::ranges::any_of(expr.arguments, is_null_with_no_answer));
}

bool is_choice(const Expr& expr) { return expr.function == "CASE" && expr.arguments.size() == 3; }

bool is_never_true(const Expr& expr) {
  if (expr.is_constant()) return expr != boolean_constant(true);
  return is_choice(expr) && is_never_true(expr.arguments[1]) && is_never_true(expr.arguments[2]);
}

/// A filter does not tell NULL from FALSE, so it needs only the first half of an `IN` or an `EXISTS`.
Expr where_true(Expr test) {
  if (!is_choice(test) || test.arguments[1] != boolean_constant(true) || !is_never_true(test.arguments[2])) return test;
  return std::move(test.arguments[0]);
}

/// Each half of a `BETWEEN` can then be a `Threshold`.
Expr with_ranges_split(Expr expr) {
  for (Expr& argument : expr.arguments) argument = with_ranges_split(std::move(argument));
  if (expr.function != "BETWEEN" || has_stand_in(expr.arguments[0]) || !has_stand_in(expr)) return expr;
  const std::vector<Expr>& parts = expr.arguments;
  return predicate("AND", {predicate(">=", {parts[0], parts[1]}), predicate("<=", {parts[0], parts[2]})});
}

/// Whether the rows come from a query with no `FROM`, so that there is at most one.
bool has_no_table(const LogicalNode& rows) {
  if (const auto* scan = std::get_if<Scan>(&rows.operation)) return scan->source == Scan::Source::one_row;
  return (std::holds_alternative<Project>(rows.operation) || std::holds_alternative<Filter>(rows.operation) ||
          std::holds_alternative<ClockFilter>(rows.operation)) &&
         has_no_table(rows.inputs[0]);
}

/// After a join, a row no longer knows when it arrived, so this computes that first.
void compute_arrival_in(LogicalNode& rows, Expr& expr) {
  for (const char* function : {"PROCTIME", "CURRENT_WATERMARK"})
    expr = with_calls(std::move(expr), function,
                      [&rows](const Expr& time) { return Expr::column_at(leaf_for(time, rows), time.type); });
}

}  // namespace

/// Joins one set of rows with answers, one after another.
class SubqueryJoins::Joiner {
 public:
  Joiner(SubqueryJoins& joins, LogicalNode& rows) : joins_(joins), mode_(joins.context_.mode), rows_(rows) {
    if (std::ranges::any_of(joins.answers_, [](const SubqueryAnswer& answer) { return answer.parameters > 0; }))
      plain_rows_ = rows;
  }

  Expr resolved(Expr expr) {
    if (std::optional<Expr> mark = compare_with_threshold(expr, false)) return std::move(*mark);
    for (Expr& argument : expr.arguments) argument = resolved(std::move(argument));
    if (!is_stand_in(expr)) return expr;
    const auto is_for_it = [&](const Joined& earlier) { return is_same_question(earlier.stand_in, expr); };
    if (std::ranges::none_of(joined_, is_for_it)) join(expr, std::nullopt);
    return read_from(std::ranges::find_if(joined_, is_for_it)->first_leaf, expr);
  }

  void apply_filter(Expr test) {
    if (follows_clock(test)) {
      test = resolved(std::move(test));
      rows_ = filtered_with_marks(std::move(rows_), std::move(test), joins_.context_);
      return;
    }
    const bool is_equality = test.function == "=";
    if (!is_equality && compare_with_threshold(test, true)) return;
    if (const Expr* asked = only_question_in(test); asked != nullptr && is_null_with_no_answer(test))
      return join(*asked, test);
    if (is_equality && compare_with_threshold(test, true)) return;
    test = resolved(std::move(test));
    rows_ = with_filter(std::move(rows_), std::move(test));
  }

 private:
  struct Joined {
    Expr stand_in;
    size_t first_leaf;
  };

  const Place& place_of(const Expr& stand_in) const { return joins_.places_[stand_in.column]; }
  const SubqueryAnswer& answer_of(const Expr& stand_in) const { return joins_.answers_[place_of(stand_in).answer]; }

  bool is_same_question(const Expr& a, const Expr& b) const {
    return place_of(a).answer == place_of(b).answer && a.arguments == b.arguments;
  }

  /// `expr`, over rows in which the leaves of its one answer start at `first_leaf`.
  Expr read_from(size_t first_leaf, Expr expr) const {
    return with_calls(std::move(expr), stand_in_function, [&](const Expr& stand_in) {
      return Expr::column_at(first_leaf + place_of(stand_in).leaf, stand_in.type, stand_in.span);
    });
  }

  /// One of the stand-ins in `expr`, if all of them ask the same and none is inside another.
  const Expr* only_question_in(const Expr& expr) const {
    std::vector<const Expr*> found;
    for (std::vector<const Expr*> waiting{&expr}; !waiting.empty();) {
      const Expr* next = waiting.back();
      waiting.pop_back();
      if (is_stand_in(*next)) found.push_back(next);
      for (const Expr& argument : next->arguments) waiting.push_back(&argument);
    }
    const auto is_like_first = [&](const Expr* other) { return is_same_question(*found[0], *other); };
    return !found.empty() && std::ranges::all_of(found, is_like_first) ? found[0] : nullptr;
  }

  LogicalNode values_of(const std::vector<Expr>& parameters, Span span) const {
    // The values before a row's `IN` can come from an earlier subquery.
    const bool are_plain = std::ranges::none_of(parameters, [this](const Expr& parameter) {
      return reads_leaves_from(parameter, plain_rows_.value().shape.leaves.size());
    });
    const LogicalNode& outer = are_plain ? plain_rows_.value() : rows_;
    joins_.context_.count_steps(count_steps(outer), span);
    return distinct_values(outer, parameters, mode_);
  }

  /// The answer's rows for all outer rows, and its leaves that must agree with the arguments of `stand_in`.
  std::pair<LogicalNode, std::vector<Expr>> answer_rows(const Expr& stand_in) {
    const SubqueryAnswer& answer = answer_of(stand_in);
    const std::vector<Expr> parameters(stand_in.arguments.begin(),
                                       stand_in.arguments.begin() + static_cast<ptrdiff_t>(answer.parameters));
    joins_.context_.count_steps(count_steps(answer.rows), answer.span);
    LogicalNode rows = answer.rows;
    if (!parameters.empty()) {
      ParameterValues values{{}, [&] { return values_of(parameters, answer.span); }};
      for (const Expr& parameter : parameters) values.types.push_back(parameter.type);
      rows = decorrelated(std::move(rows), values, mode_, answer.span);
    }
    std::vector<Expr> keys = leaves_from(rows.shape, answer.rows.shape.leaves.size(), answer.parameters);
    std::ranges::move(leaves_from(rows.shape, 0, answer.matched), std::back_inserter(keys));
    return {std::move(rows), std::move(keys)};
  }

  /// The shape of `rows_` once answers can change them.
  Shape answered_shape() const {
    Shape shape = rows_.shape;
    shape.lose_watermark();
    shape.changes_when_live = true;
    if (has_no_table(rows_)) shape.key.clear();
    return shape;
  }

  /// With a `test`, it keeps only the rows that have an answer and pass it.
  void join(const Expr& stand_in, const std::optional<Expr>& test) {
    if (follows_clock(stand_in))
      throw cannot_follow_clock("it is the value before IN, or the argument of a function that has a subquery",
                                answer_of(stand_in).span, "compare a time with NOW() inside the subquery");
    auto [answer, keys] = answer_rows(stand_in);
    const size_t first = rows_.shape.leaves.size();
    std::vector<Expr> conditions;
    for (size_t i = 0; i < keys.size(); ++i) {
      std::vector<Expr> pair{stand_in.arguments[i], shifted(keys[i], first)};
      conditions.push_back(i < answer_of(stand_in).parameters ? same_value(pair[0], pair[1])
                                                              : predicate("=", std::move(pair)));
    }
    if (test) conditions.push_back(read_from(first, *test));
    Shape shape = answered_shape();
    for (const Field& leaf : answer.shape.leaves) shape.add_hidden(leaf);
    LogicalNode pairs =
        regular_join(std::move(rows_), std::move(answer), std::move(conditions), !test, mode_ == QueryMode::one_off);
    shape.retracts = pairs.shape.retracts;
    std::vector<Expr> columns = all_leaves(shape);
    rows_ = projected(std::move(pairs), std::move(columns), std::move(shape));
    joined_.push_back({stand_in, first});
  }

  static Expr with_no_answer(Expr expr) {
    return with_calls(std::move(expr), stand_in_function,
                      [](const Expr& stand_in) { return Expr::constant({}, stand_in.type); });
  }

  /// Null unless `expr` depends on nothing but one answer, which its parameters alone select.
  const Expr* question_of_bound(const Expr& expr) const {
    const Expr* asked = only_question_in(expr);
    const Expr rest = asked != nullptr ? with_no_answer(expr) : Expr{};
    return asked != nullptr && answer_of(*asked).matched == 0 && !reads_columns(rest) && !reads_parameters(rest)
               ? asked
               : nullptr;
  }

  /// Adds a `Threshold` if `test` suits one, and returns the leaf that holds its outcome.
  std::optional<Expr> compare_with_threshold(const Expr& test, bool filters) {
    if (mode_ == QueryMode::one_off || !is_comparison(test.function) || follows_clock(test)) return std::nullopt;
    const size_t side = question_of_bound(test.arguments[1]) != nullptr ? 1 : 0;
    const Expr& bound = test.arguments[side];
    const Expr* asked = question_of_bound(bound);
    if (asked == nullptr) return std::nullopt;
    Expr value = resolved(test.arguments[1 - side]);
    auto [answer, keys] = answer_rows(*asked);
    Threshold threshold{{StoredInput{.keys = asked->arguments, .retracts = rows_.shape.retracts},
                         StoredInput{.keys = std::move(keys), .retracts = answer.shape.retracts}},
                        std::move(value),
                        side == 1 ? test.function : swapped_comparison(test.function),
                        read_from(0, bound),
                        with_no_answer(bound),
                        filters};
    Shape shape = answered_shape();
    shape.retracts = true;
    const size_t outcome = shape.add_hidden({"comparison", {TypeKind::boolean}});
    rows_ = stacked(std::move(rows_), std::move(threshold), std::move(shape));
    rows_.add_input(std::move(answer));
    return rows_.shape.leaf(outcome);
  }

  SubqueryJoins& joins_;
  QueryMode mode_;
  LogicalNode& rows_;
  /// The rows before any join. The values of parameters come from them, so that no subquery repeats those before it.
  std::optional<LogicalNode> plain_rows_;
  std::vector<Joined> joined_;
};

size_t SubqueryJoins::add(const std::string& name, SubqueryAnswer answer) {
  context_.has_subqueries = true;
  const auto [found, is_new] = numbers_.try_emplace(name, answers_.size());
  if (is_new) answers_.push_back(std::move(answer));
  return found->second;
}

Expr SubqueryJoins::stand_in(size_t answer, size_t leaf, std::vector<Expr> arguments) {
  Expr expr =
      Expr::call(std::string(stand_in_function), std::move(arguments), answers_[answer].rows.shape.leaves[leaf].type);
  expr.column = static_cast<size_t>(std::ranges::find(places_, Place{answer, leaf}) - places_.begin());
  if (expr.column == places_.size()) places_.push_back({answer, leaf});
  return expr;
}

bool SubqueryJoins::attach(LogicalNode& rows, const std::function<void(const ExprEditor&)>& for_each) {
  bool has_any = false;
  for_each([&has_any](Expr& expr) { has_any = has_any || has_stand_in(expr); });
  if (!has_any) return false;
  for_each([&rows](Expr& expr) { compute_arrival_in(rows, expr); });
  Joiner joiner(*this, rows);
  for_each([&joiner](Expr& expr) { expr = joiner.resolved(with_ranges_split(std::move(expr))); });
  return true;
}

LogicalNode SubqueryJoins::filtered(LogicalNode rows, Expr condition) {
  if (!has_stand_in(condition)) return filtered_with_marks(std::move(rows), std::move(condition), context_);
  std::vector<Expr> tests = conjuncts_of(with_ranges_split(std::move(condition)));
  const auto asking = std::stable_partition(tests.begin(), tests.end(), std::not_fn(has_stand_in));
  // A condition on the clock takes the rows out of their order too.
  const bool reorders = std::any_of(tests.begin(), asking, follows_clock);
  for (Expr& test : std::span(asking, reorders ? tests.end() : asking)) compute_arrival_in(rows, test);
  if (asking != tests.begin())
    rows = filtered_with_marks(std::move(rows), conjunction_of({tests.begin(), asking}), context_);
  for (Expr& test : std::span(asking, tests.end())) compute_arrival_in(rows, test);
  Joiner joiner(*this, rows);
  for (Expr& test : std::span(asking, tests.end())) joiner.apply_filter(where_true(std::move(test)));
  return rows;
}

/// Each subquery is joined with the one side that it reads, and `join` is made again from the two.
void SubqueryJoins::attach_to_sides(LogicalNode& join, Expr& condition) {
  const size_t left_width = join.inputs[0].shape.leaves.size();
  std::array<std::vector<Expr>, 2> asked;
  with_calls(condition, stand_in_function, [&](const Expr& stand_in) {
    const std::optional<size_t> side = reads_columns(stand_in) ? side_of(stand_in, join) : 0;
    if (!side)
      throw unsupported("a subquery that reads both sides of an outer join in its ON",
                        answers_[places_[stand_in.column].answer].span);
    return asked.at(*side).emplace_back(over_side(stand_in, join, *side));
  });
  for (const size_t side : {0U, 1U})
    attach(join.inputs[side], [&](const ExprEditor& edit) { std::ranges::for_each(asked.at(side), edit); });

  const size_t wider = join.inputs[0].shape.leaves.size();
  condition = with_columns(std::move(condition), [&](const Expr& leaf) {
    return leaf.column < left_width ? leaf : shifted(leaf, wider - left_width);
  });
  std::array<size_t, 2> next{};
  condition = with_calls(std::move(condition), stand_in_function, [&](const Expr& stand_in) {
    const size_t side = side_of(stand_in, join).value_or(0);
    return shifted(asked.at(side)[next.at(side)++], side * wider);
  });
  join = joined_rows(std::move(join.inputs[0]), std::move(join.inputs[1]), std::get<Join>(join.operation));
}

void SubqueryJoins::add_join_condition(LogicalNode& join, Expr condition) {
  const auto [keeps_left, keeps_right] = std::get<Join>(join.operation).preserves;
  if (!keeps_left && !keeps_right && (has_stand_in(condition) || needs_marks(condition))) {
    join = filtered(std::move(join), std::move(condition));
    return;
  }
  if (has_stand_in(condition)) attach_to_sides(join, condition);
  if (keeps_left || keeps_right) mark_sides(join, condition, context_);
  weir::add_join_condition(join, std::move(condition));
}

}  // namespace weir
