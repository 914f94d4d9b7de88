#include "planner/plan/call_text.h"

#include <fmt/core.h>

#include "parser/value/text.h"

namespace weir {

std::string to_string(const AggregateCall& call, const Schema& leaves) {
  std::vector<std::string> arguments;
  arguments.reserve(call.arguments.size());
  for (const Expr& argument : call.arguments) arguments.push_back(to_string(argument, leaves));
  return fmt::format("{}({}{}){}", call.function, call.distinct ? "DISTINCT " : "",
                     arguments.empty() ? "*" : joined(arguments, ", "),
                     call.filter ? fmt::format(" FILTER (WHERE {})", to_string(*call.filter, leaves)) : "");
}

std::string to_string(const PositionCall& call, const Schema& leaves) {
  using enum PositionCall::Kind;
  std::vector<std::string> arguments;
  if (call.picks_row()) arguments.push_back(to_string(call.value, leaves));
  if (call.kind == ntile || call.kind == lag || call.kind == lead || call.kind == nth_value)
    arguments.push_back(std::to_string(call.count));
  if (!call.fallback.is_constant() || !is_null(call.fallback.value))
    arguments.push_back(to_string(call.fallback, leaves));
  return fmt::format("{}({}){}", call.name(), joined(arguments, ", "), call.ignores_nulls ? " IGNORE NULLS" : "");
}

std::string to_string(const Frame& frame, const Schema& leaves) {
  static constexpr std::array units{"ROWS", "RANGE", "GROUPS"};
  const auto text_of = [&](const FrameEdge& edge) -> std::string {
    using enum ast::BoundKind;
    if (edge.limit) return to_string(*edge.limit, leaves);
    if (edge.kind == current_row) return "CURRENT ROW";
    return fmt::format("{} {}",
                       edge.kind == preceding || edge.kind == following ? std::to_string(edge.count) : "UNBOUNDED",
                       edge.kind < current_row ? "PRECEDING" : "FOLLOWING");
  };
  return fmt::format("{} BETWEEN {} AND {}", units.at(static_cast<size_t>(frame.unit)), text_of(frame.start),
                     text_of(frame.end));
}

}  // namespace weir
