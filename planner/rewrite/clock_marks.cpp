#include "planner/rewrite/clock_marks.h"

#include "planner/bind/join_binder.h"
#include "planner/plan/step_expressions.h"
#include "planner/rewrite/building.h"
#include "planner/rewrite/clock_filters.h"
#include "planner/rewrite/filters.h"

namespace weir {
namespace {

constexpr std::string_view mark_leaf = "passes a test on NOW()";

bool combines_tests(const Expr& test) { return test.function == "AND" || test.function == "OR"; }

bool has_choice_of_clock_tests(const Expr& test) {
  return (test.function == "OR" && std::ranges::count_if(test.arguments, follows_clock) > 1) ||
         (combines_tests(test) && std::ranges::any_of(test.arguments, has_choice_of_clock_tests));
}

/// Visits the largest parts of `test` that follow the clock and that `fits` accepts.
void for_each_clock_test(Expr& test, const std::function<bool(const Expr&)>& fits, const ExprEditor& visit) {
  if (!follows_clock(test)) return;
  if (!has_choice_of_clock_tests(test) && fits(test)) return visit(test);
  if (!combines_tests(test)) return;
  for (Expr& part : test.arguments) for_each_clock_test(part, fits, visit);
}

/// Adds one mark after another to a set of rows.
class ClockMarker {
 public:
  ClockMarker(LogicalNode& rows, QueryContext& context) : rows_(rows), plain_rows_(rows), context_(context) {}

  /// Adds one leaf, and returns it.
  Expr mark(const Expr& test) {
    context_.has_subqueries = true;
    context_.count_steps(count_steps(plain_rows_), test.span);
    LogicalNode passing = plain_rows_;
    for (ClockFilter& filter : clock_filters_for(test))
      passing = with_clock_filter(std::move(passing), std::move(filter));

    const size_t width = rows_.shape.leaves.size();
    std::vector<Expr> key;
    std::vector<Expr> conditions;
    for (const size_t leaf : plain_rows_.shape.full_key()) {
      const Expr own = plain_rows_.shape.leaf(leaf);
      conditions.push_back(same_value(own, Expr::column_at(width + key.size(), own.type)));
      key.push_back(own);
    }
    Shape shape = rows_.shape;
    std::vector<Expr> columns = all_leaves(shape);
    columns.push_back(Expr::column_at(width + key.size(), {TypeKind::boolean}));
    shape.lose_watermark();
    shape.retracts = shape.changes_when_live = true;
    shape.add_hidden({std::string(mark_leaf), {TypeKind::boolean}});
    LogicalNode pairs =
        regular_join(std::move(rows_), distinct_values(std::move(passing), std::move(key), context_.mode),
                     std::move(conditions), true, false);
    rows_ = projected(std::move(pairs), std::move(columns), std::move(shape));
    return rows_.shape.leaf(width, test.span);
  }

 private:
  LogicalNode& rows_;
  LogicalNode plain_rows_;
  QueryContext& context_;
};

/// For each input of `join`, the parts of the conjuncts that become marks on it.
std::array<std::vector<Expr*>, 2> tests_to_mark(const LogicalNode& join, std::vector<Expr>& conjuncts) {
  const auto side_for = [&join](const Expr& test) {
    return reads_columns(test) ? side_of(test, join) : std::optional<size_t>{0};
  };
  std::array<std::vector<Expr*>, 2> tests;
  for (Expr& conjunct : conjuncts) {
    const std::optional<size_t> side = side_of(conjunct, join);
    if (side && !std::get<Join>(join.operation).preserves.at(*side) && !has_choice_of_clock_tests(conjunct)) continue;
    for_each_clock_test(
        conjunct, [&](const Expr& test) { return side_for(test).has_value(); },
        [&](Expr& test) { tests.at(side_for(test).value()).push_back(&test); });
  }
  return tests;
}

}  // namespace

bool needs_marks(const Expr& condition) {
  return follows_clock(condition) && has_choice_of_clock_tests(with_clock_ranges_split(condition));
}

LogicalNode filtered_with_marks(LogicalNode rows, Expr condition, QueryContext& context) {
  if (!needs_marks(condition)) return filtered(std::move(rows), std::move(condition));
  std::vector<Expr> others = conjuncts_of(with_clock_ranges_split(std::move(condition)));
  Expr choices = take_conjuncts(others, has_choice_of_clock_tests).value();
  keep_arrival(rows, choices);
  if (!others.empty()) rows = filtered(std::move(rows), conjunction_of(std::move(others)));
  ClockMarker marker(rows, context);
  for_each_clock_test(
      choices, [](const Expr& /*test*/) { return true; }, [&marker](Expr& test) { test = marker.mark(test); });
  return with_filter(std::move(rows), std::move(choices));
}

void mark_sides(LogicalNode& join, Expr& condition, QueryContext& context) {
  if (!follows_clock(condition)) return;
  std::vector<Expr> conjuncts = conjuncts_of(with_clock_ranges_split(std::move(condition)));
  const size_t left_width = join.inputs[0].shape.leaves.size();
  const size_t left_marks = tests_to_mark(join, conjuncts)[0].size();
  for (Expr& conjunct : conjuncts) {
    conjunct = with_columns(std::move(conjunct), [&](const Expr& leaf) {
      return leaf.column < left_width ? leaf : shifted(leaf, left_marks);
    });
  }
  const std::array<std::vector<Expr*>, 2> tests = tests_to_mark(join, conjuncts);
  for (const size_t side : {0U, 1U}) {
    ClockMarker marker(join.inputs[side], context);
    for (Expr* test : tests.at(side))
      *test = shifted(marker.mark(over_side(*test, join, side)), side * (left_width + left_marks));
  }
  condition = conjunction_of(std::move(conjuncts));
  join = joined_rows(std::move(join.inputs[0]), std::move(join.inputs[1]), std::get<Join>(join.operation));
}

const LogicalNode* rows_under_mark(const LogicalNode& node) {
  const bool adds_mark = std::holds_alternative<Project>(node.operation) && !node.shape.leaves.empty() &&
                         node.shape.leaves.back().name == mark_leaf &&
                         std::holds_alternative<Join>(node.inputs[0].operation) &&
                         node.inputs[0].inputs[0].shape.leaves.size() + 1 == node.shape.leaves.size();
  return adds_mark ? node.inputs[0].inputs.data() : nullptr;
}

}  // namespace weir
