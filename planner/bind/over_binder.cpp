#include "planner/bind/over_binder.h"

#include <fmt/core.h>

#include "parser/value/text.h"
#include "planner/bind/aggregate_binder.h"
#include "planner/bind/literals.h"
#include "planner/bind/top_n_binder.h"
#include "planner/bind/type_rules.h"

namespace weir {
namespace {

constexpr std::string_view stand_in = "OVER";

/// If so, a row's number is known when it comes.
bool is_order_of_arrival(std::span<const SortKey> order, const Shape& rows) {
  return rows.in_arrival_order && !rows.window && rows.key.size() == 1 && order.size() == 1 && !order[0].descending &&
         rows.traits[order[0].leaf].basis == TimeBasis::processing;
}

/// Computes it in a hidden leaf, unless it is a column.
size_t leaf_for(const Expr& expr, LogicalNode& rows) {
  if (expr.is_column()) return expr.column;
  Shape shape = rows.shape;
  Project project;
  for (size_t leaf = 0; leaf < shape.leaves.size(); ++leaf) project.columns.emplace_back(shape.leaf(leaf));
  project.columns.emplace_back(expr);
  const size_t leaf = shape.add_hidden({to_string(expr, shape.leaves), expr.type},
                                       {expr.function == "PROCTIME" ? TimeBasis::processing : TimeBasis::none});
  rows = stacked(std::move(rows), std::move(project), std::move(shape));
  return leaf;
}

}  // namespace

ExpressionBinder OverCalls::binder() {
  return input_.with_hook([this](const ast::Expr& expr) {
    const auto* call = std::get_if<ast::Call>(&expr.node);
    return call != nullptr && call->over ? std::optional{bind_call(*call, expr.span)} : std::nullopt;
  });
}

/// A named window can build only on those before it.
ast::Over OverCalls::spelt_out(const ast::Over& over, size_t visible_windows) const {
  if (!over.base) return over;
  std::vector<std::string> names;
  for (size_t i = 0; i < visible_windows; ++i) {
    const auto& [name, body] = query_.windows[i];
    if (!same_name(names.emplace_back(name.text), over.base->text)) continue;
    ast::Over whole = spelt_out(body, i);
    if (!over.partition_by.empty() || (!over.order_by.empty() && !whole.order_by.empty()) ||
        (over.frame && whole.frame))
      throw UserError(ErrorCode::invalid, fmt::format("this can only add to the window {}", shown(name.text)),
                      over.span);
    if (!over.order_by.empty()) whole.order_by = over.order_by;
    if (over.frame) whole.frame = over.frame;
    return whole;
  }
  throw UserError(ErrorCode::unknown_name, "no window " + shown(over.base->text), over.base->span,
                  suggestion(over.base->text, names));
}

OverCalls::Window OverCalls::bind_window(const ast::Over& over) const {
  Window window;
  for (const ast::Expr& key : over.partition_by)
    std::ranges::move(input_.bind(key).leaves, std::back_inserter(window.partition));
  for (const auto& [key, descending, nulls_first] : over.order_by)
    window.order.push_back({input_.bind_scalar(key), descending, nulls_first.value_or(!descending)});
  if (!over.frame) return window;
  const auto& [counts_rows, preceding, reaches_end, span] = *over.frame;
  window.has_peers = !counts_rows;
  window.reaches_end = reaches_end;
  if (!preceding) return window;
  if (reaches_end) throw unsupported("a frame that leaves out the first rows but not the last", span);
  if (counts_rows) {
    window.rows = integer_literal(*preceding);
    if (!window.rows)
      throw UserError(ErrorCode::invalid, "ROWS needs a whole number; an INTERVAL goes with RANGE", preceding->span);
    return window;
  }
  window.range = duration_argument(*preceding, "RANGE");
  if (window.order.size() != 1 || window.order[0].descending || !window.order[0].key.type.is(TypeKind::timestamp) ||
      *window.range < Duration{})
    throw UserError(ErrorCode::invalid,
                    "RANGE needs an interval that is not negative, and ORDER BY one timestamp, ascending", span);
  return window;
}

Lag OverCalls::bind_lag(const ast::Call& call) const {
  const std::vector<ast::Expr>& arguments = call.arguments;
  const std::optional<int64_t> rows = arguments.size() > 1 ? integer_literal(arguments[1]) : 1;
  if (arguments.empty() || arguments.size() > 3 || !rows || *rows < 0 || call.distinct || call.filter)
    throw UserError(ErrorCode::invalid,
                    "LAG takes a value, and perhaps a number of rows and a value for where there is none",
                    call.name.span);
  Expr value = input_.bind_scalar(arguments[0]);
  Expr fallback = arguments.size() > 2 ? input_.bind_scalar(arguments[2]) : Expr{};
  const std::optional<SqlType> type = common_type(std::array{value.type, fallback.type});
  if (!type)
    throw UserError(ErrorCode::type_mismatch, "this must be of the same kind as the value of LAG",
                    arguments.back().span);
  return {input_.converted(std::move(value), *type), *rows, input_.converted(std::move(fallback), *type)};
}

Bound OverCalls::bind_call(const ast::Call& call, Span span) {
  Call bound{bind_window(spelt_out(*call.over, query_.windows.size())), {}, span};
  const std::string name = upper_case(call.name.text);
  SqlType type{TypeKind::bigint};
  if (const Signature* signature = find_signature(input_.builtins().aggregates, name)) {
    // Its order is the step's, which is not known yet.
    type = bound.function.emplace<AggregateCall>(bind_aggregate_call(call, *signature, input_, {SortKey{}})).type;
  } else if (name == "LAG") {
    type = bound.function.emplace<Lag>(bind_lag(call)).value.type;
  } else if (name != "ROW_NUMBER") {
    throw unsupported(name + " with OVER", call.name.span, "there are ROW_NUMBER, LAG and the aggregates");
  } else if (!call.arguments.empty() || call.star || call.filter) {
    throw UserError(ErrorCode::invalid, "ROW_NUMBER takes no arguments", call.name.span);
  }
  const auto same = std::ranges::find_if(
      calls_, [&](const Call& other) { return other.window == bound.window && other.function == bound.function; });
  Expr expr = Expr::call(std::string(stand_in), {}, type);
  expr.column = static_cast<size_t>(same - calls_.begin());
  if (same == calls_.end()) calls_.push_back(std::move(bound));
  return Bound::scalar(std::move(expr));
}

void OverCalls::rewrite(const Rewrite& rewrite) {
  const auto apply = [&](Expr& expr) { expr = rewrite(std::move(expr)); };
  for (Call& call : calls_) {
    std::ranges::for_each(call.window.partition, apply);
    std::ranges::for_each(call.window.order, apply, &Ordering::key);
    if (auto* aggregate = std::get_if<AggregateCall>(&call.function)) {
      std::ranges::for_each(aggregate->arguments, apply);
      if (aggregate->filter) apply(*aggregate->filter);
    } else if (auto* lag = std::get_if<Lag>(&call.function)) {
      apply(lag->value);
      apply(lag->fallback);
    }
  }
}

/// Rows that are ordered by their time can be given as it passes. Any others must wait for the end of the input.
void OverCalls::follow_time(Over& over, Shape& shape, const Call& call, QueryMode mode) {
  const Window& window = call.window;
  const bool is_rising = !window.order.empty() && !window.order[0].descending && !window.reaches_end;
  const size_t leaf = is_rising ? over.order[0].leaf : 0;
  const bool is_by_window =
      is_rising && shape.window && shape.window->follows_watermark && shape.window->is_told_by(shape.traits[leaf].role);
  over.basis = is_by_window ? TimeBasis::event : is_rising ? shape.traits[leaf].basis : TimeBasis::none;
  if (over.basis == TimeBasis::none && mode == QueryMode::continuous) {
    throw UserError(
        ErrorCode::invalid,
        "in a continuous query, OVER must be ordered by the event time, ascending, and end at the CURRENT ROW",
        call.span, "order by the column that has the WATERMARK, a PROCTIME() column or a view's window_time");
  }
  if (shape.retracts && mode == QueryMode::continuous)
    throw unsupported("OVER on rows that can change", call.span, "give the query below it EMIT FINAL");
  if (is_by_window) {
    over.input.expiry = expiry_with(*shape.window);
    keep_only_window_time(shape);
    return;
  }
  shape.forget_time();
  if (over.basis != TimeBasis::none) over.input.expiry = {leaf, Duration{1}, Duration{1}};
  // Arrival times stay fit for another OVER, whose rows come in their order.
  shape.traits[leaf].basis = over.basis;
}

/// For one `ROW_NUMBER`, or else for all other calls with this one's window.
LogicalNode OverCalls::add_step(LogicalNode input, size_t first_call, Timing timing, const QueryContext& context) {
  Call& first = calls_[first_call];
  const Window& window = first.window;
  std::vector<size_t> partition;
  Over over{.input = {}, .order = {}, .rows = window.rows, .range = window.range};
  for (const Expr& key : window.partition)
    over.input.keys.push_back(input.shape.leaf(partition.emplace_back(leaf_for(key, input))));
  for (const auto& [key, descending, nulls_first] : window.order)
    over.order.push_back({leaf_for(key, input), descending, nulls_first});
  if (first.function.index() == 0) {
    first.leaf = input.shape.leaves.size();
    if (is_order_of_arrival(over.order, input.shape)) {
      Shape shape = input.shape;
      shape.add_hidden({"ROW_NUMBER()", {TypeKind::bigint}});
      return stacked(std::move(input), Numbering{std::move(over.input.keys)}, std::move(shape));
    }
    return ranked(std::move(input), partition, std::move(over.order), timing, context.mode);
  }
  Shape shape = input.shape;
  if (window.range) over.range_time = over.order[0].leaf;
  if (shape.can_be_late()) over.lateness = lateness_of(timing);
  over.input.retracts = shape.retracts;
  break_ties(over.order, shape);
  over.peer_keys = window.reaches_end ? 0 : window.has_peers ? window.order.size() : over.order.size();
  const bool is_by_arrival = is_order_of_arrival({over.order.data(), window.order.size()}, shape);
  follow_time(over, shape, first, context.mode);
  // As in Flink, rows that arrive together are peers only in a RANGE of some length. So the others need not wait.
  if (over.basis == TimeBasis::processing && !window.range) {
    over.peer_keys = over.order.size();
    if (is_by_arrival) over.input.expiry.value().kept_for = {};
  }
  for (Call& call : calls_) {
    auto* aggregate = call.window == window ? std::get_if<AggregateCall>(&call.function) : nullptr;
    if (aggregate == nullptr) continue;
    if (!aggregate->order.empty()) aggregate->order = over.order;
    call.leaf = shape.add_hidden({to_string(over.calls.emplace_back(*aggregate), shape.leaves), aggregate->type});
  }
  for (Call& call : calls_) {
    const auto* lag = call.window == window ? std::get_if<Lag>(&call.function) : nullptr;
    if (lag != nullptr)
      call.leaf = shape.add_hidden(
          {fmt::format("LAG({})", to_string(over.lags.emplace_back(*lag).value, shape.leaves)), lag->value.type});
  }
  return stacked(std::move(input), std::move(over), std::move(shape));
}

LogicalNode OverCalls::finish(LogicalNode input, Timing timing, const QueryContext& context) {
  // A Top-N takes its rows out of the order of time, so it comes last.
  for (const bool ranks : {false, true}) {
    for (size_t i = 0; i < calls_.size(); ++i) {
      if (!calls_[i].leaf && (calls_[i].function.index() == 0) == ranks)
        input = add_step(std::move(input), i, timing, context);
    }
  }
  return input;
}

Expr OverCalls::resolve(Expr expr) const {
  if (expr.function == stand_in) return Expr::column_at(calls_[expr.column].leaf.value(), expr.type, expr.span);
  if (!calls_.empty() && expr.function == "PROCTIME") throw no_arrival_time(expr.span);
  for (Expr& argument : expr.arguments) argument = resolve(std::move(argument));
  return expr;
}

}  // namespace weir
