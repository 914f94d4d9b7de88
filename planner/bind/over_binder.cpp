#include "planner/bind/over_binder.h"

#include <fmt/core.h>

#include "parser/value/text.h"
#include "planner/bind/aggregate_binder.h"
#include "planner/bind/frame_binder.h"
#include "planner/bind/top_n_binder.h"
#include "planner/bind/type_rules.h"
#include "planner/plan/call_text.h"
#include "planner/rewrite/building.h"
#include "planner/shape/row_order.h"

namespace weir {
namespace {

constexpr std::string_view over_stand_in = "OVER";

/// If so, a row's number is known when it comes.
bool is_order_of_arrival(std::span<const SortKey> order, const Shape& rows) {
  return rows.in_arrival_order && !rows.window && rows.key.size() == 1 && order.size() == 1 && !order[0].descending &&
         rows.traits[order[0].leaf].basis == TimeBasis::processing;
}

bool tells_closing_window(const Shape& rows, size_t leaf) {
  return rows.window && rows.window->follows_watermark && rows.window->is_told_by(rows.traits[leaf].role);
}

/// Both zeros are peers, so they must sort alike.
Expr with_one_zero(Expr key) {
  if (!key.type.is_floating()) return key;
  const SqlType type = key.type;
  return Expr::call("+", {std::move(key), Expr::constant(0.0, type)}, type);
}

}  // namespace

ExpressionBinder OverCalls::binder() {
  return input_.with_hook([this](const ast::Expr& expr) {
    const auto* call = std::get_if<ast::Call>(&expr.node);
    return call != nullptr && call->over ? std::optional{bind_call(*call)} : std::nullopt;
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
  std::ranges::for_each(window.order, check_has_order, &Ranking::key);
  if (!over.frame) return window;
  window.frame = bind_frame(*over.frame, window.order, input_);
  window.range = fixed_reach_of(*over.frame, window.order);
  return window;
}

Bound OverCalls::bind_call(const ast::Call& call) {
  Call bound{bind_window(spelt_out(*call.over, query_.windows.size())), {}};
  const Signature* signature = find_signature(input_.builtins().aggregates, call.name.text);
  if (signature != nullptr && call.ignores_nulls != false) {
    bound.function = bind_aggregate_call(call, *signature, input_, {});
    bound.follows_order = signature->order != Signature::Order::not_at_all;
  } else {
    bound.function = bind_position_call(call, input_);
  }
  const auto same = std::ranges::find_if(
      calls_, [&](const Call& other) { return other.window == bound.window && other.function == bound.function; });
  Expr expr = Expr::call(std::string(over_stand_in), {},
                         std::visit([](const auto& function) { return function.type; }, bound.function));
  expr.column = static_cast<size_t>(same - calls_.begin());
  if (same == calls_.end()) calls_.push_back(std::move(bound));
  return Bound::scalar(std::move(expr));
}

void OverCalls::for_each_input(const ExprEditor& edit) {
  for (Call& call : calls_) {
    std::ranges::for_each(call.window.partition, edit);
    std::ranges::for_each(call.window.order, edit, &Ranking::key);
    for_each_expr(call.window.frame, edit);
    std::visit([&edit](auto& function) { for_each_expr(function, edit); }, call.function);
  }
}

OverCalls::Keys OverCalls::keys_for(const Window& window, LogicalNode& rows) {
  Keys keys;
  for (const Expr& key : window.partition) keys.partition.push_back(leaf_for(key, rows));
  for (const auto& [key, descending, nulls_first] : window.order)
    keys.order.push_back({leaf_for(key, rows), descending, nulls_first});
  return keys;
}

/// Whether each row's value is final once its time has passed.
bool OverCalls::follows_time(const Call& call, const Shape& rows) {
  const auto& [partition, order, frame, range] = call.window;
  if (rows.retracts || order.empty() || order[0].descending) return false;
  if (call.position() != nullptr && (!call.is(PositionCall::Kind::lag) || call.position()->ignores_nulls)) return false;
  const bool reaches_back =
      frame.end.kind == ast::BoundKind::current_row && frame.unit != ast::FrameUnit::groups &&
      (frame.unit == ast::FrameUnit::rows || frame.start.kind == ast::BoundKind::unbounded_preceding || range);
  const Expr& time = order[0].key;
  return reaches_back &&
         (time.function == "PROCTIME" || (time.is_column() && (rows.traits[time.column].basis != TimeBasis::none ||
                                                               tells_closing_window(rows, time.column))));
}

/// Gives a leaf in `shape` to each aggregate of that window that has none yet.
std::vector<AggregateCall> OverCalls::take_aggregates(const Window& window, std::span<const SortKey> order,
                                                      Shape& shape) {
  std::vector<AggregateCall> taken;
  for (Call& call : calls_) {
    if (call.leaf || call.position() != nullptr || call.window != window) continue;
    AggregateCall& aggregate = taken.emplace_back(std::get<AggregateCall>(call.function));
    if (call.follows_order) std::ranges::move(rankings_in(shape, order), std::back_inserter(aggregate.order));
    call.leaf = shape.add_hidden({to_string(aggregate, shape.leaves), aggregate.type});
  }
  return taken;
}

/// For the aggregates and lags of a window that follows time.
LogicalNode OverCalls::add_timed_step(LogicalNode input, const Window& window, Timing timing) {
  Keys keys = keys_for(window, input);
  Shape shape = input.shape;
  const Frame& frame = window.frame;
  const size_t time = keys.order[0].leaf;
  const bool is_by_arrival = is_order_of_arrival(keys.order, shape);
  Over over{.input = {}, .order = std::move(keys.order), .range = window.range, .range_time = window.range ? time : 0};
  for (const size_t leaf : keys.partition) over.input.keys.push_back(shape.leaf(leaf));
  if (frame.unit == ast::FrameUnit::rows && frame.start.kind != ast::BoundKind::unbounded_preceding)
    over.rows = frame.start.count;
  if (shape.can_be_late()) over.lateness = lateness_for(input, timing);
  break_ties(over.order, shape);
  over.peer_keys = frame.unit == ast::FrameUnit::range ? window.order.size() : over.order.size();

  if (tells_closing_window(shape, time)) {
    over.basis = TimeBasis::event;
    over.input.expiry = expiry_with(shape.window.value());
    keep_only_window_time(shape);
  } else {
    over.basis = shape.traits[time].basis;
    over.input.expiry = {time, Duration{1}, Duration{1}};
    shape.forget_time();
    // Arrival times stay fit for another OVER, whose rows come in their order.
    shape.traits[time].basis = over.basis;
  }
  // As in Flink, rows that arrive together are peers only in a RANGE of some length. So the others need not wait.
  if (over.basis == TimeBasis::processing && !window.range) {
    over.peer_keys = over.order.size();
    if (is_by_arrival) over.input.expiry->kept_for = {};
  }

  over.calls = take_aggregates(window, over.order, shape);
  for (Call& call : calls_) {
    if (call.leaf || call.window != window || !follows_time(call, input.shape)) continue;
    const PositionCall& lag = *call.position();
    over.lags.push_back({lag.value, lag.count, lag.fallback});
    call.leaf = shape.add_hidden({fmt::format("LAG({})", to_string(lag.value, shape.leaves)), lag.type});
  }
  return stacked(std::move(input), std::move(over), std::move(shape));
}

/// For all calls of a window that have no leaf yet, but for `ROW_NUMBER`.
LogicalNode OverCalls::add_stored_step(LogicalNode input, const Window& window, QueryMode mode) {
  Window sortable = window;
  for (Ranking& ranking : sortable.order) ranking.key = with_one_zero(std::move(ranking.key));
  Keys keys = keys_for(sortable, input);
  const bool goes_by_time = window.order.empty() && std::ranges::any_of(calls_, [&window](const Call& call) {
                              return call.follows_order && call.window == window;
                            });
  const std::optional<size_t> time = goes_by_time ? reveal_event_time(input) : std::nullopt;
  Shape shape = input.shape;
  StoredOver over{{.keys = {}, .retracts = shape.retracts}, std::move(keys.order), window.order.size(), window.frame};
  if (over.frame.key) for_each_expr(over.frame, [](Expr& key) { key = with_one_zero(std::move(key)); });
  for (const size_t leaf : keys.partition) over.input.keys.push_back(shape.leaf(leaf));
  break_ties(over.order, shape_without_clock(input));
  std::vector<SortKey> order_of_calls = over.order;
  if (time) order_of_calls.insert(order_of_calls.begin(), {*time, false, true});

  // The results of one window are complete when it is final, and can then be forgotten.
  const bool is_by_window = !shape.can_be_late() && std::ranges::any_of(keys.partition, [&](size_t leaf) {
    return tells_closing_window(shape, leaf);
  });
  if (is_by_window) over.input.expiry = expiry_with(shape.window.value());
  is_by_window ? keep_only_window_time(shape) : shape.lose_watermark();
  shape.changes_when_live = shape.can_change() || !is_by_window;
  shape.retracts = over.retracts = mode != QueryMode::one_off && (shape.retracts || !is_by_window);

  over.calls = take_aggregates(window, order_of_calls, shape);
  for (Call& call : calls_) {
    if (call.leaf || call.window != window || call.is(PositionCall::Kind::row_number)) continue;
    call.leaf = shape.add_hidden(
        {to_string(over.positions.emplace_back(*call.position()), shape.leaves), call.position()->type});
  }
  return stacked(std::move(input), std::move(over), std::move(shape));
}

LogicalNode OverCalls::add_numbering(LogicalNode input, Call& call, Timing timing, QueryMode mode) {
  Keys keys = keys_for(call.window, input);
  call.leaf = input.shape.leaves.size();
  if (!is_order_of_arrival(keys.order, input.shape))
    return ranked(std::move(input), keys.partition, std::move(keys.order), timing, mode);
  Shape shape = input.shape;
  Numbering numbering;
  for (const size_t leaf : keys.partition) numbering.keys.push_back(shape.leaf(leaf));
  shape.add_hidden({"ROW_NUMBER()", {TypeKind::bigint}});
  return stacked(std::move(input), std::move(numbering), std::move(shape));
}

/// In the order of event time, a row's number is the count of the rows so far. That is final once its time has passed.
void OverCalls::number_by_counting(Call& call, const Shape& rows) {
  const std::vector<Ranking>& order = call.window.order;
  if (!call.is(PositionCall::Kind::row_number) || rows.retracts || rows.window || order.empty() ||
      order[0].descending || !order[0].key.is_column() || rows.traits[order[0].key.column].basis != TimeBasis::event)
    return;
  call.window.frame = {ast::FrameUnit::rows};
  call.window.range.reset();
  call.function = count_of_rows();
}

/// The later kinds of step take the rows out of the order of time. A filter can give only the last step a limit.
LogicalNode OverCalls::finish(LogicalNode input, Timing timing, const QueryContext& context) {
  for_each_input([](Expr& expr) {
    if (calls(expr, "CURRENT_WATERMARK")) throw no_row_watermark(expr.span);
  });
  for (Call& call : calls_) {
    if (timing.needs_watermark) number_by_counting(call, input.shape);
  }
  // A view stores the rows that have passed a condition on NOW(), so a SELECT does too, unless it needs their time.
  const bool may_follow_time = timing.needs_watermark || !are_past_clock_test(input);
  for (const Call& call : calls_) {
    if (may_follow_time && !call.leaf && follows_time(call, input.shape))
      input = add_timed_step(std::move(input), call.window, timing);
  }
  for (const Call& call : calls_) {
    if (!call.leaf && !call.is(PositionCall::Kind::row_number))
      input = add_stored_step(std::move(input), call.window, context.mode);
  }
  for (Call& call : calls_) {
    if (!call.leaf) input = add_numbering(std::move(input), call, timing, context.mode);
  }
  return input;
}

Expr OverCalls::resolve(Expr expr) const {
  if (expr.function == over_stand_in) return Expr::column_at(calls_[expr.column].leaf.value(), expr.type, expr.span);
  if (!calls_.empty() && expr.function == "PROCTIME") throw no_arrival_time(expr.span);
  if (!calls_.empty() && expr.function == "CURRENT_WATERMARK") throw no_row_watermark(expr.span);
  for (Expr& argument : expr.arguments) argument = resolve(std::move(argument));
  return expr;
}

}  // namespace weir
