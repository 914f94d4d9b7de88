#include "planner/rewrite/clock_filters.h"

#include <set>

#include "planner/plan/comparisons.h"
#include "planner/rewrite/building.h"
#include "planner/rewrite/decorrelation.h"
#include "planner/shape/clock_use.h"

namespace weir {
namespace {

constexpr std::string_view not_a_comparison = "it must compare a row's time with NOW(), plus or minus an interval";

/// Whether it never falls as the clock goes on, and is the same for all rows.
bool rises_with_clock(const Expr& expr) {
  static const std::set<std::string> rising{"+",    "-",       "CAST",       "TIMESTAMPADD", "FLOOR",
                                            "CEIL", "CEILING", "DATE_TRUNC", "DATE_BIN",     "TIME_BUCKET"};
  if (expr.function == ClockFilter::clock_function) return true;
  if (!rising.contains(expr.function) || !expr.type.is_temporal() ||
      std::ranges::count_if(expr.arguments, follows_clock) != 1)
    return false;
  return std::ranges::all_of(expr.arguments, [](const Expr& argument) {
    return follows_clock(argument)
               ? rises_with_clock(argument)
               : !reads_columns(argument) && !calls(argument, "PROCTIME") && !reads_parameters(argument);
  });
}

Expr without_widening(Expr expr) {
  const bool widens = expr.function == "CAST" && expr.arguments[0].type.kind == expr.type.kind &&
                      (expr.type.is_interval() ||
                       (expr.type.is(TypeKind::timestamp) && expr.type.precision >= expr.arguments[0].type.precision));
  return widens ? without_widening(expr.arguments[0]) : expr;
}

bool has_fixed_length(const Expr& interval, const TimeZone& zone) {
  return interval.type.is(TypeKind::interval) && (!interval.type.counts_days() || zone.is_utc());
}

Expr moved_time(const char* sign, const Expr& time, const Expr& interval) {
  Expr moved = Expr::call(sign, {time, with_fixed_days(interval)}, SqlType::timestamp(6));
  moved.span = time.span;
  return moved;
}

/// Moves what reads the row from the bound to the value, as in `NOW() - ts < x` and `ts > NOW() - ttl`.
void isolate_clock(ClockFilter& filter) {
  while (!rises_with_clock(filter.bound)) {
    const Expr sum = without_widening(filter.bound);
    const bool is_sum = (sum.function == "+" || sum.function == "-") && sum.arguments.size() == 2;
    if (!is_sum || follows_clock(sum.arguments[0]) == follows_clock(sum.arguments[1])) return;
    const size_t side = follows_clock(sum.arguments[0]) ? 0 : 1;
    const Expr& other = sum.arguments[1 - side];
    if (!sum.arguments[side].type.is(TypeKind::timestamp)) return;
    if (other.type.is(TypeKind::timestamp)) {
      filter.value = moved_time(side == 0 ? "+" : "-", other, filter.value);
      if (side == 1) filter.comparison = swapped_comparison(filter.comparison);
    } else if (has_fixed_length(other, sum.zone)) {
      filter.value = moved_time(sum.function == "+" ? "-" : "+", filter.value, other);
    } else {
      return;
    }
    filter.bound = sum.arguments[side];
  }
}

/// A time that passes the filter for good.
Expr always_passing(const ClockFilter& filter) {
  const Instant time = filter.lets_rows_go() ? latest_timestamp : earliest_timestamp;
  const int64_t days = std::chrono::floor<std::chrono::days>(time).time_since_epoch().count();
  return Expr::constant(filter.value.type.is(TypeKind::date) ? days : micros_of(time), filter.value.type);
}

ClockFilter filter_for(const std::string& comparison, const Expr& left, const Expr& right, Span span) {
  ClockFilter filter = follows_clock(right) ? ClockFilter{{}, left, comparison, right}
                                            : ClockFilter{{}, right, swapped_comparison(comparison), left};
  if (!follows_clock(filter.value)) isolate_clock(filter);
  if (follows_clock(filter.value) || !rises_with_clock(filter.bound)) throw cannot_follow_clock(not_a_comparison, span);
  filter.bound.span = span;
  return filter;
}

Expr negated_test(Expr test, Span span) {
  if (test.function == "NOT") return std::move(test.arguments[0]);
  if (follows_clock(test) && (test.function == "AND" || test.function == "OR")) {
    test.function = test.function == "AND" ? "OR" : "AND";
    for (Expr& part : test.arguments) part = negated_test(std::move(part), span);
    return test;
  }
  Expr negation = predicate("NOT", {std::move(test)});
  negation.span = span;
  return negation;
}

/// The rows that fail one of the other tests get no time, and so never pass.
std::vector<ClockFilter> filters_for_conjunction(const Expr& conjunction) {
  std::vector<Expr> others;
  std::vector<ClockFilter> filters;
  for (const Expr& part : conjunction.arguments) {
    if (follows_clock(part)) {
      std::ranges::move(clock_filters_for(part), std::back_inserter(filters));
    } else {
      others.push_back(part);
    }
  }
  if (others.empty()) return filters;
  const Expr passes = conjunction_of(std::move(others));
  for (ClockFilter& filter : filters)
    filter.value = Expr::call("CASE", {passes, filter.value, Expr::constant({}, filter.value.type)}, filter.value.type);
  return filters;
}

/// The rows that pass one of the other tests need not pass the one on the clock.
std::vector<ClockFilter> filters_for_choice(const Expr& choice) {
  std::vector<Expr> others = choice.arguments;
  std::erase_if(others, follows_clock);
  if (others.size() + 1 != choice.arguments.size())
    throw cannot_follow_clock("here only one branch of an OR can", choice.span);
  const Expr is_exempt = others.size() == 1 ? others[0] : predicate("OR", others);
  std::vector<ClockFilter> filters = clock_filters_for(*std::ranges::find_if(choice.arguments, follows_clock));
  for (ClockFilter& filter : filters)
    filter.value = Expr::call("CASE", {is_exempt, always_passing(filter), filter.value}, filter.value.type);
  return filters;
}

}  // namespace

Expr with_clock_ranges_split(Expr condition) {
  std::vector<Expr>& parts = condition.arguments;
  for (Expr& part : parts) part = with_clock_ranges_split(std::move(part));
  if (condition.function == "NOT" && follows_clock(condition)) return negated_test(std::move(parts[0]), condition.span);
  if (condition.function != "BETWEEN" || !follows_clock(condition)) return condition;
  parts = {predicate(">=", {parts[0], parts[1]}), predicate("<=", {parts[0], parts[2]})};
  for (Expr& part : parts) part.span = condition.span;
  condition.function = "AND";
  return condition;
}

/// The filter that lets rows in comes first, so that the other holds only those that are shown.
std::vector<ClockFilter> clock_filters_for(const Expr& condition) {
  const std::string& function = condition.function;
  const std::vector<Expr>& operands = condition.arguments;
  const Span span = condition.span;
  std::vector<ClockFilter> filters;
  if (function == "OR") return filters_for_choice(condition);
  if (function == "AND") {
    filters = filters_for_conjunction(condition);
  } else if (function == "NOT" && is_order_comparison(operands[0].function)) {
    filters.push_back(
        filter_for(negated_comparison(operands[0].function), operands[0].arguments[0], operands[0].arguments[1], span));
  } else if (is_order_comparison(function)) {
    filters.push_back(filter_for(function, operands[0], operands[1], span));
  } else if (function == "=") {
    filters = {filter_for(">=", operands[0], operands[1], span), filter_for("<=", operands[0], operands[1], span)};
  } else {
    throw cannot_follow_clock(not_a_comparison, span);
  }
  std::ranges::stable_partition(filters, std::not_fn(&ClockFilter::lets_rows_go));
  return filters;
}

LogicalNode with_clock_filter(LogicalNode rows, ClockFilter filter) {
  Shape shape = rows.shape;
  filter.input.retracts = shape.retracts;
  shape.leave_watermark_behind();
  shape.retracts = shape.changes_when_live = shape.retracts || filter.lets_rows_go();
  return stacked(std::move(rows), std::move(filter), std::move(shape));
}

void keep_arrival(LogicalNode& rows, Expr& condition) {
  if (!rows.shape.in_arrival_order) return;
  const Expr arrival = Expr::call("PROCTIME", {}, SqlType::timestamp(3));
  const size_t first = leaf_for(arrival, rows);
  leaf_for(now_as_arrival(), rows);
  rows.shape.arrival = first;
  condition = with_calls(std::move(condition), "PROCTIME",
                         [&](const Expr& time) { return rows.shape.leaf(first + time.column, time.span); });
}

}  // namespace weir
