#include "planner/explain.h"

#include <fmt/core.h>

#include <ranges>

#include "parser/value/interval_text.h"
#include "parser/value/text.h"

namespace weir {
namespace {

using Lines = std::vector<std::string>;
using Operators = std::vector<OperatorText>;

std::string listed(const Lines& items) { return '[' + joined(items, ", ") + ']'; }

struct Describer {
  const Schema& leaves;
  size_t threads;

  Lines texts(const std::vector<Expr>& exprs) const {
    Lines all;
    for (const Expr& expr : exprs) all.push_back(to_string(expr, leaves));
    return all;
  }

  std::string text(const AggregateCall& call) const {
    return fmt::format("{}({}{}){}", call.function, call.distinct ? "DISTINCT " : "",
                       call.arguments.empty() ? "*" : joined(texts(call.arguments), ", "),
                       call.filter ? fmt::format(" FILTER (WHERE {})", to_string(*call.filter, leaves)) : "");
  }

  static std::string state_of(const Aggregate& aggregate) {
    if (aggregate.window.kind == WindowKind::global) return "one entry a key, kept for good";
    if (aggregate.window.kind == WindowKind::count)
      return fmt::format("the last {} a key", counted(static_cast<uint64_t>(aggregate.window.size_rows), "row"));
    const bool unbounded = aggregate.lateness == forever || aggregate.basis == TimeBasis::none;
    return fmt::format("one entry a key and {}, {}", aggregate.window.kind == WindowKind::session ? "session" : "pane",
                       unbounded                                  ? "kept until the input ends"
                       : aggregate.basis == TimeBasis::processing ? "freed by the clock"
                                                                  : "freed by the watermark");
  }

  Operators operator()(const Scan& /*scan*/) const { return {}; }

  Operators operator()(const Filter& filter) const {
    return {{"Filter", to_string(filter.condition, leaves), threads}};
  }

  Operators operator()(const Project& project) const {
    Lines columns;
    for (const auto& column : project.columns) {
      if (column) columns.push_back(to_string(*column, leaves));
    }
    return {{"Project", listed(columns), threads}};
  }

  Operators operator()(const AssignWindows& assign) const {
    return {{"AssignWindows", fmt::format("{} on {}", to_string(assign.window), leaves[assign.time].name), threads}};
  }

  Operators operator()(const Aggregate& aggregate) const {
    static constexpr std::array emits{"ON WINDOW CLOSE", "FINAL", "CHANGES"};
    const WindowKind kind = aggregate.window.kind;
    Lines calls;
    for (const AggregateCall& call : aggregate.calls) calls.push_back(text(call));
    Lines notes{"window: " + to_string(aggregate.window) +
                (aggregate.time ? " on " + leaves[*aggregate.time].name : "")};
    if (aggregate.lateness != Duration{}) {
      notes.push_back("allowed lateness: " +
                      (aggregate.lateness == forever ? "unbounded" : to_string(aggregate.lateness)));
    }
    notes.push_back(fmt::format("emit: {}; input: {}; output: {}", emits.at(static_cast<size_t>(aggregate.emit)),
                                aggregate.input_retracts ? "retracts" : "append-only",
                                aggregate.retracts ? "retracts" : "append-only"));
    notes.push_back("state: " + state_of(aggregate));
    const size_t parallelism = aggregate.keys.empty() ? 1 : threads;
    return {{"Exchange", fmt::format("keys={} parallelism={}", listed(texts(aggregate.keys)), parallelism), threads},
            {kind == WindowKind::session ? "SessionAggregate"
             : kind == WindowKind::count ? "CountAggregate"
                                         : "PaneAggregate",
             listed(calls), parallelism, notes}};
  }

  Operators operator()(const Sort& sort) const {
    Lines keys;
    for (const SortKey& key : sort.keys) keys.push_back(leaves[key.leaf].name + (key.descending ? " DESC" : ""));
    const std::string limit = sort.limit ? fmt::format("limit={} ", *sort.limit) : "";
    return {{keys.empty() ? "Limit" : "Sort", (keys.empty() ? "" : listed(keys) + ' ') + limit + "parallelism=1"}};
  }
};

std::string describe_scan(const PhysicalPlan& plan, size_t threads) {
  static constexpr std::array sources{"one empty row", "stream ", "view ", "late rows of ", ""};
  Lines columns;
  for (size_t i = 0; i < plan.scanned.size(); ++i) {
    if (plan.scanned[i]) columns.push_back(plan.scan_leaves[i].name);
  }
  return fmt::format("{}{} columns={} parallelism={}", sources.at(static_cast<size_t>(plan.scan.source)),
                     plan.scan.name, listed(columns), threads);
}

}  // namespace

std::vector<OperatorText> describe_operators(const PhysicalPlan& plan, size_t threads) {
  Operators operators{{"Scan", describe_scan(plan, threads), threads}};
  for (const Step& step : plan.steps)
    std::ranges::move(std::visit(Describer{step.input_leaves, threads}, step.operation), std::back_inserter(operators));
  Lines key;
  for (const size_t leaf : plan.output.full_key()) key.push_back(plan.output.leaves[leaf].name);
  operators.push_back(
      {"Output", fmt::format("{} key={}{}", listed(names_of(plan.output.schema)), listed(key),
                             plan.publish_every == Duration{} ? "" : " every=" + to_string(plan.publish_every))});
  return operators;
}

std::vector<std::string> explain(std::span<const OperatorText> operators) {
  Lines lines;
  std::string indent;
  for (const OperatorText& each : std::views::reverse(operators)) {
    lines.push_back(fmt::format("{}{} {}", indent, each.name, each.detail));
    for (const std::string& note : each.notes) lines.push_back(fmt::format("{}| {}", indent, note));
    indent += "  ";
  }
  return lines;
}

}  // namespace weir
