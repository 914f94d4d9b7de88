#include "planner/bind/frame_binder.h"

#include <fmt/core.h>

#include "parser/ast_walk.h"
#include "planner/bind/literals.h"
#include "planner/bind/type_rules.h"
#include "planner/plan/step_expressions.h"

namespace weir {
namespace {

FrameEdge bind_edge(const ast::FrameBound& bound, ast::FrameUnit unit, std::span<const Ranking> order,
                    const ExpressionBinder& binder) {
  FrameEdge edge{bound.kind};
  if (!bound.distance) return edge;
  const Span span = bound.distance->span;
  if (unit != ast::FrameUnit::range) {
    const std::optional<int64_t> count = integer_literal(*bound.distance);
    if (!count)
      throw UserError(ErrorCode::invalid, "ROWS and GROUPS need a whole number; an INTERVAL goes with RANGE", span);
    edge.count = *count;
    return edge;
  }
  const Expr distance = with_fixed_days(binder.bind_scalar(*bound.distance));
  const bool is_interval = distance.type.is_interval();
  if (order.size() != 1 || (is_interval ? !order[0].key.type.is_temporal() || std::get<int64_t>(distance.value) < 0
                                        : !order[0].key.type.is_numeric()))
    throw UserError(ErrorCode::invalid,
                    "RANGE with a distance needs ORDER BY one value: a number for a number, and a time for an interval "
                    "that is not negative",
                    span);
  Expr key = order[0].key;
  // A limit beyond the key's own type must not overflow.
  if (key.type.is_integer()) key = binder.converted(std::move(key), SqlType::decimal(20, 0));
  edge.limit = binder.apply({(bound.kind == ast::BoundKind::preceding) != order[0].descending ? "-" : "+", span},
                            {std::move(key), distance});
  return edge;
}

int64_t constant_count(const ast::Call& call, size_t index, std::string_view takes) {
  const std::optional<int64_t> count = index < call.arguments.size() ? integer_literal(call.arguments[index]) : 1;
  if (!count || *count == INT64_MIN)
    throw UserError(ErrorCode::invalid, fmt::format("{} takes {}", upper_case(call.name.text), takes),
                    call.arguments[index].span);
  return *count;
}

struct PositionSyntax {
  size_t least_arguments = 0;
  size_t most_arguments = 0;
  std::string_view takes = "no arguments";
};

PositionSyntax syntax_of(PositionCall::Kind kind) {
  using enum PositionCall::Kind;
  if (kind == ntile) return {1, 1, "a positive whole number"};
  if (kind == lag || kind == lead)
    return {1, 3, "a value, and perhaps a constant number of rows and a value for where there is none"};
  if (kind == nth_value) return {2, 2, "a value and a positive whole number"};
  return kind > lead ? PositionSyntax{1, 1, "one value"} : PositionSyntax{};
}

}  // namespace

Frame bind_frame(const ast::Frame& frame, std::span<const Ranking> order, const ExpressionBinder& binder) {
  Frame bound{frame.unit, bind_edge(frame.start, frame.unit, order, binder),
              bind_edge(frame.end, frame.unit, order, binder)};
  if (!bound.start.limit && !bound.end.limit) return bound;
  bound.key = order[0].key;
  std::vector<SqlType> types;
  for_each_expr(bound, [&types](Expr& expr) { types.push_back(expr.type); });
  for_each_expr(bound, [&, common = common_type(types).value()](Expr& expr) {
    expr = binder.converted(std::move(expr), common);
  });
  return bound;
}

std::optional<Duration> fixed_reach_of(const ast::Frame& frame, std::span<const Ranking> order) {
  if (frame.unit != ast::FrameUnit::range || order.size() != 1 || !order[0].key.type.is(TypeKind::timestamp))
    return std::nullopt;
  if (frame.start.kind == ast::BoundKind::current_row) return Duration{};
  if (frame.start.kind != ast::BoundKind::preceding) return std::nullopt;
  const Interval reach = interval_argument(frame.start.distance.value(), "RANGE");
  return reach.in_months ? std::nullopt : std::optional{Duration{reach.count}};
}

PositionCall bind_position_call(const ast::Call& call, const ExpressionBinder& binder) {
  using enum PositionCall::Kind;
  const std::string name = upper_case(call.name.text);
  const auto* found = std::ranges::find(PositionCall::names, name);
  if (found == PositionCall::names.end()) {
    const std::vector<std::string> names(PositionCall::names.begin(), PositionCall::names.end());
    throw unsupported(name + (call.ignores_nulls == false ? " with RESPECT NULLS" : " with OVER"), call.name.span,
                      "there are the aggregates and " + joined(names, ", "));
  }
  PositionCall bound{static_cast<PositionCall::Kind>(found - PositionCall::names.begin())};
  const auto [least, most, takes] = syntax_of(bound.kind);
  const std::vector<ast::Expr>& arguments = call.arguments;
  const bool has_valid_count = arguments.size() >= least && arguments.size() <= most;
  const bool takes_offset = bound.kind == lag || bound.kind == lead || bound.kind == nth_value;
  const auto is_name = [](const ast::Expr& part) { return std::holds_alternative<ast::Reference>(part.node); };
  if (takes_offset && arguments.size() > 1 && any_part(arguments[1], is_name))
    throw unsupported(name + " with a number of rows that is read from a column", arguments[1].span,
                      "write a constant, or number the rows with ROW_NUMBER() and join them by those numbers");
  if (has_valid_count) bound.count = constant_count(call, bound.kind == ntile ? 0 : 1, takes);
  if (!has_valid_count || call.star || call.distinct || call.filter || call.order ||
      (call.ignores_nulls && !bound.picks_row()) || (bound.count < 1 && bound.kind != lag && bound.kind != lead))
    throw UserError(ErrorCode::invalid, fmt::format("{} takes {}", name, takes), call.name.span);
  if (bound.kind == percent_rank || bound.kind == cume_dist) bound.type = {TypeKind::double_precision};
  if (!bound.picks_row()) return bound;

  if (bound.count < 0) bound = {bound.kind == lag ? lead : lag, {}, -bound.count};
  bound.ignores_nulls = call.ignores_nulls.value_or(false);
  Expr value = binder.bind_scalar(arguments[0]);
  Expr fallback = arguments.size() > 2 ? binder.bind_scalar(arguments[2]) : Expr{};
  const std::optional<SqlType> type = common_type(std::array{value.type, fallback.type});
  if (!type)
    throw UserError(ErrorCode::type_mismatch, "this must be of the same kind as the value of " + name,
                    arguments.back().span);
  bound.type = *type;
  bound.value = binder.converted(std::move(value), *type);
  bound.fallback = binder.converted(std::move(fallback), *type);
  return bound;
}

}  // namespace weir
