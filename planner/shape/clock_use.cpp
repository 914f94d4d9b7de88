#include "planner/shape/clock_use.h"

#include <fmt/format.h>

#include <set>

#include "parser/user_error.h"
#include "planner/plan/step_expressions.h"
#include "planner/rewrite/building.h"

namespace weir {
namespace {

/// For each leaf, whether its value comes from `NOW()`.
using FromNow = std::vector<bool>;

bool comes_from_now(const Expr& expr, const FromNow& leaves) {
  if (expr.is_column()) return expr.column < leaves.size() && leaves[expr.column];
  if (expr.function == "PROCTIME") return expr == now_as_arrival();
  return std::ranges::any_of(expr.arguments,
                             [&leaves](const Expr& argument) { return comes_from_now(argument, leaves); });
}

UserError tests_arrival(Span span) {
  return cannot_follow_clock("only a comparison with NOW() itself in WHERE, ON or HAVING can", span);
}

void check_tests(const Expr& expr, const FromNow& leaves) {
  for (const Expr& argument : expr.arguments) check_tests(argument, leaves);
  const bool tests =
      expr.kind == Expr::Kind::call && expr.type.is(TypeKind::boolean) && !expr.function.ends_with(" NULL");
  if (tests ? comes_from_now(expr, leaves) : expr.function == "CASE OF" && comes_from_now(expr.arguments[0], leaves))
    throw tests_arrival(expr.span);
}

bool comes_from_now(const AggregateCall& call, const FromNow& input) {
  return !call.counts && !call.arguments.empty() && comes_from_now(call.arguments[0], input);
}

/// For the first of the leaves that a step appends to those of its input. No later one comes from `NOW()`.
FromNow appended_by(const Operation& operation, const FromNow& input) {
  FromNow leaves;
  const auto pick = [&](const auto& call) {
    leaves.push_back(comes_from_now(call.value, input) || comes_from_now(call.fallback, input));
  };
  for (const AggregateCall& call : calls_of(operation)) leaves.push_back(comes_from_now(call, input));
  if (const auto* over = std::get_if<Over>(&operation)) std::ranges::for_each(over->lags, pick);
  if (const auto* over = std::get_if<StoredOver>(&operation)) std::ranges::for_each(over->positions, pick);
  if (const auto* unnest = std::get_if<Unnest>(&operation))
    leaves.assign(leaf_count(*unnest->value.type.element), comes_from_now(unnest->value, input));
  if (const auto* series = std::get_if<Series>(&operation))
    leaves.push_back(comes_from_now(series->start, input) || comes_from_now(series->stop, input));
  return leaves;
}

FromNow after_aggregate(const Aggregate& aggregate, const FromNow& input, size_t width) {
  FromNow leaves;
  for (const Expr& key : aggregate.keys) leaves.push_back(comes_from_now(key, input));
  leaves.resize(width - aggregate.calls.size());
  for (const AggregateCall& call : aggregate.calls) leaves.push_back(comes_from_now(call, input));
  return leaves;
}

FromNow checked_leaves(LogicalNode& node) {
  const size_t width = node.shape.leaves.size();
  FromNow input;
  for (LogicalNode& below : node.inputs) {
    const FromNow own = checked_leaves(below);
    if (input.empty() || !std::holds_alternative<Union>(node.operation)) {
      input.insert(input.end(), own.begin(), own.end());
    } else {
      for (size_t leaf = 0; leaf < own.size(); ++leaf) input[leaf] = input[leaf] || own[leaf];
    }
  }
  // Its expressions read the rows of a match.
  if (std::holds_alternative<Match>(node.operation)) return FromNow(width);
  for_each_expr(node.operation, [&input](Expr& expr) { check_tests(expr, input); });
  if (const auto* filter = std::get_if<ClockFilter>(&node.operation);
      filter != nullptr && comes_from_now(filter->value, input))
    throw tests_arrival(filter->value.span);
  if (const auto* threshold = std::get_if<Threshold>(&node.operation)) {
    const Expr bound = shifted(threshold->bound, node.inputs[0].shape.leaves.size());
    if (comes_from_now(threshold->value, input) || comes_from_now(bound, input))
      throw tests_arrival(threshold->value.span);
    input.resize(width - 1);
  }
  if (const auto* aggregate = std::get_if<Aggregate>(&node.operation)) return after_aggregate(*aggregate, input, width);
  if (const auto* project = std::get_if<Project>(&node.operation)) {
    FromNow leaves;
    for (const std::optional<Expr>& column : project->columns) leaves.push_back(comes_from_now(column.value(), input));
    return leaves;
  }
  if (const auto* values = std::get_if<Values>(&node.operation)) {
    FromNow leaves(width);
    for (const std::vector<Expr>& row : values->rows) {
      for (size_t leaf = 0; leaf < row.size(); ++leaf) leaves[leaf] = leaves[leaf] || comes_from_now(row[leaf], {});
    }
    return leaves;
  }
  const FromNow appended = appended_by(node.operation, input);
  input.insert(input.end(), appended.begin(), appended.end());
  input.resize(width);
  return input;
}

bool lets_rows_go(const CatalogEntry& entry, std::set<const CatalogEntry*>& seen) {
  if (!seen.insert(&entry).second) return false;
  const auto takes_rows_out = [](const Step& step) {
    const auto* filter = std::get_if<ClockFilter>(&step.operation);
    return filter != nullptr && filter->lets_rows_go();
  };
  return (entry.plan() != nullptr && std::ranges::any_of(entry.plan()->steps, takes_rows_out)) ||
         std::ranges::any_of(entry.reads, [&seen](const CatalogEntryPtr& read) { return lets_rows_go(*read, seen); });
}

bool goes_on(const Scan& scan) { return !scan.ends && !scan.is_looked_up && scan.source != Scan::Source::one_row; }

}  // namespace

bool lets_rows_go(const CatalogEntry& entry) {
  std::set<const CatalogEntry*> seen;
  return lets_rows_go(entry, seen);
}

bool comes_to_an_end(const LogicalNode& rows) {
  return !any_node(rows, [](const LogicalNode& node) {
    const auto* scan = std::get_if<Scan>(&node.operation);
    return scan != nullptr ? goes_on(*scan) : std::holds_alternative<ClockFilter>(node.operation);
  });
}

bool comes_to_an_end(const PhysicalPlan& plan) {
  return std::ranges::none_of(plan.inputs, goes_on, &PlanInput::scan) && !plan.has<ClockFilter>();
}

bool comes_to_an_end(const StreamDefinition& stream) {
  const auto counts_rows = [](const ast::Option& option) {
    return same_name(option.key.text, "number-of-rows") || lower_case(option.key.text).ends_with(".end");
  };
  return !stream.connector.empty() && !stream.poll_interval &&
         (stream.connector != "datagen" || std::ranges::any_of(stream.options.all(), counts_rows));
}

Expr now_as_arrival() {
  Expr time = Expr::call("PROCTIME", {}, SqlType::timestamp(3));
  time.column = 1;
  return time;
}

void check_conditions_on_now(LogicalNode& root) { checked_leaves(root); }

UserError cannot_follow_clock(std::string_view why, Span span, std::string_view remedy) {
  return {ErrorCode::unsupported, fmt::format("this condition on NOW() cannot follow the clock: {}", why), span,
          fmt::format("{}; for the time at which each row arrived, write CURRENT_ROW_TIMESTAMP()",
                      remedy.empty() ? "compare a time with it, as in WHERE ts > NOW() - INTERVAL '1' HOUR" : remedy)};
}

}  // namespace weir
