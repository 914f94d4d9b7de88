#include "planner/bind/grouping.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/ast_walk.h"
#include "parser/value/text.h"
#include "planner/bind/aggregate_binder.h"
#include "planner/bind/emission.h"
#include "planner/bind/grouping_sets.h"
#include "planner/bind/literals.h"
#include "planner/bind/select_list.h"
#include "planner/bind/session_rows.h"
#include "planner/bind/window_binder.h"
#include "planner/plan/call_text.h"
#include "planner/shape/clock_use.h"
#include "planner/shape/row_order.h"

namespace weir {
namespace {

bool has_aggregate(const ast::Expr& expr, const Builtins& builtins) {
  return any_part(expr, [&builtins](const ast::Expr& part) {
    const auto* call = std::get_if<ast::Call>(&part.node);
    return call != nullptr && !call->over && find_signature(builtins.aggregates, call->name.text) != nullptr;
  });
}

/// A column of that name wins.
bool is_group_by_all(const ast::Query& query, const Schema& input) {
  const ast::Name* name = query.group_by.size() == 1 ? bare_name(query.group_by[0]) : nullptr;
  return name != nullptr && same_name(name->text, "ALL") && !find_field(input, "ALL") &&
         std::ranges::none_of(
             query.items, [](const ast::SelectItem& item) { return item.alias && same_name(item.alias->text, "ALL"); });
}

/// The select item that a `GROUP BY` position or alias stands for, or else `item` itself.
const ast::Expr& resolve_item(const ast::Expr& item, const ast::Query& query, const Schema& input) {
  if (const auto position = integer_literal(item)) {
    const ast::SelectItem* selected = *position >= 1 && *position <= std::ssize(query.items)
                                          ? &query.items[static_cast<size_t>(*position - 1)]
                                          : nullptr;
    if (selected != nullptr && !selected->star && selected->expr) return *selected->expr;
    throw UserError(ErrorCode::invalid,
                    fmt::format("GROUP BY {} is not the position of an expression in SELECT", *position), item.span);
  }
  const ast::Name* name = bare_name(item);
  if (name == nullptr || find_field(input, name->text)) return item;
  for (const ast::SelectItem& selected : query.items) {
    if (selected.alias && selected.expr && same_name(selected.alias->text, name->text)) return *selected.expr;
  }
  return item;
}

bool reads_from(const Aggregate& aggregate, size_t first_leaf) {
  const auto reads = [first_leaf](const Expr& expr) { return reads_leaves_from(expr, first_leaf); };
  return std::ranges::any_of(aggregate.keys, reads) ||
         std::ranges::any_of(aggregate.calls, [&](const AggregateCall& call) {
           return std::ranges::any_of(call.arguments, reads) || (call.filter && reads(*call.filter)) ||
                  std::ranges::any_of(call.order, reads, &Ranking::key);
         });
}

/// The order of a subquery that has `ORDER BY` and no limit.
std::vector<SortKey> order_given_to(const LogicalNode& rows) {
  if (std::holds_alternative<Filter>(rows.operation)) return order_given_to(rows.inputs[0]);
  const auto* sort = std::get_if<Sort>(&rows.operation);
  return sort != nullptr && !sort->limit ? sort->keys : std::vector<SortKey>{};
}

size_t index_of(WindowRole role) { return static_cast<size_t>(role) - static_cast<size_t>(WindowRole::start); }

}  // namespace

bool is_grouped(const ast::Query& query, const Builtins& builtins) {
  const auto aggregates = [&builtins](const ast::Expr& expr) { return has_aggregate(expr, builtins); };
  return !query.group_by.empty() || query.having ||
         std::ranges::any_of(query.order_by, aggregates, &ast::OrderItem::expr) ||
         std::ranges::any_of(query.items,
                             [&](const ast::SelectItem& item) { return item.expr && aggregates(*item.expr); });
}

bool has_ordered_aggregate(const ast::Query& query, const Builtins& builtins) {
  const auto is_ordered = [&builtins](const ast::Expr& part) {
    const auto* call = std::get_if<ast::Call>(&part.node);
    const Signature* aggregate = call != nullptr ? find_signature(builtins.aggregates, call->name.text) : nullptr;
    return aggregate != nullptr && !call->over && aggregate->order != Signature::Order::not_at_all;
  };
  const auto has_one = [&is_ordered](const ast::Expr& expr) { return any_part(expr, is_ordered); };
  return (query.having && has_one(*query.having)) || (query.qualify && has_one(*query.qualify)) ||
         std::ranges::any_of(query.order_by, has_one, &ast::OrderItem::expr) ||
         std::ranges::any_of(query.items,
                             [&](const ast::SelectItem& item) { return item.expr && has_one(*item.expr); });
}

Grouping::Grouping(const ast::Query& query, const ExpressionBinder& input, const LogicalNode& rows,
                   std::optional<size_t> event_time)
    : input_(input), query_(query), sorted_by_(order_given_to(rows)), ordered_shape_(shape_without_clock(rows)) {
  if (event_time && !ordered_shape_.event_time_leaf()) ordered_shape_.traits[*event_time].was_event_time = true;
  for (const ast::Expr& item : query.group_by) {
    if (const auto kind = window_kind_of(item)) add_window(std::get<ast::Call>(item.node), *kind);
  }
  if (is_group_by_all(query, input_shape().schema)) {
    sets_.push_back(keys_of_all(query));
  } else {
    std::map<const ast::Expr*, std::vector<Expr>> keys_of_items;
    for (const GroupingSet& items : expand_grouping_sets(query.group_by, input.builtins())) {
      std::vector<Expr>& set = sets_.emplace_back();
      for (const ast::Expr* item : items) {
        const auto [keys, is_new] = keys_of_items.try_emplace(item);
        if (is_new) add_keys(*item, query, keys->second);
        set.insert(set.end(), keys->second.begin(), keys->second.end());
      }
    }
  }
  for (const std::vector<Expr>& set : sets_) {
    for (const Expr& key : set) {
      if (std::ranges::count(aggregate_.keys, key) == 0) aggregate_.keys.push_back(key);
    }
  }
  const std::optional<RowWindow>& window = input_shape().window;
  if (aggregate_.window.kind == WindowKind::global && window) adopt_labelled_window(*window);

  for (const Expr& key : aggregate_.keys)
    shape_.key.push_back(shape_.add_hidden({to_string(key, input_shape().leaves), key.type}));
  if (aggregate_.time) {
    const bool follows_windows = regroups_ || (labelled_ && window->is_of_session_rows && window->follows_watermark);
    aggregate_.basis = follows_windows ? TimeBasis::event : input_shape().traits[*aggregate_.time].basis;
    // The window's own watermark follows whichever clock closes it.
    add_window_columns(shape_, aggregate_.window, input_shape().leaves[*aggregate_.time].type,
                       aggregate_.basis == TimeBasis::none ? TimeBasis::none : TimeBasis::event);
  } else if (aggregate_.window.kind == WindowKind::count) {
    shape_.key.push_back(shape_.add({"window_number", {TypeKind::bigint}}));
  }
}

void Grouping::add_window(const ast::Call& call, WindowKind kind) {
  if (aggregate_.window.kind != WindowKind::global) {
    throw UserError(ErrorCode::invalid, "GROUP BY takes only one window", call.name.span);
  }
  const std::span arguments(call.arguments);
  const bool timed = kind != WindowKind::count && !arguments.empty();
  aggregate_.window = bind_window(kind, call.name, arguments.subspan(timed ? 1 : 0), input_.zone());
  if (timed) aggregate_.time = bind_window_time(arguments[0], input_);
  window_span_ = timed ? arguments[0].span : call.name.span;
}

/// `GROUP BY ALL` groups by what is selected outside aggregates.
std::vector<Expr> Grouping::keys_of_all(const ast::Query& query) const {
  ast::Query plain;
  std::ranges::copy_if(query.items, std::back_inserter(plain.items), [this](const ast::SelectItem& item) {
    return !item.expr || (!has_aggregate(*item.expr, input_.builtins()) && !has_over(*item.expr));
  });
  std::vector<Expr> keys = bind_select_list(plain, input_).leaves;
  std::erase_if(keys, std::not_fn(reads_columns));
  return keys;
}

void Grouping::add_keys(const ast::Expr& item, const ast::Query& query, std::vector<Expr>& set) const {
  if (window_kind_of(item) &&
      std::ranges::any_of(query.group_by, [&item](const ast::Expr& own) { return &own == &item; }))
    return;
  const ast::Expr& expr = resolve_item(item, query, input_shape().schema);
  const ast::Name* name = bare_name(expr);
  // Listing a window's own columns beside it changes nothing.
  if (name != nullptr && aggregate_.time && !find_field(input_shape().schema, name->text) &&
      (same_name(name->text, "window_start") || same_name(name->text, "window_end") ||
       same_name(name->text, "window_time"))) {
    return;
  }
  std::ranges::move(input_.bind(expr).leaves, std::back_inserter(set));
}

/// Rows that are grouped by the window that they are in are a window's group, and are forgotten with it.
void Grouping::adopt_labelled_window(const RowWindow& labelled) {
  const auto role_of = [this](const Expr& key) {
    return key.is_column() ? input_shape().traits[key.column].role : WindowRole::none;
  };
  const auto bound =
      std::ranges::find_if(aggregate_.keys, [&](const Expr& key) { return labelled.is_told_by(role_of(key)); });
  const bool is_on_grid = labelled.follows_watermark && labelled.spec.kind != WindowKind::session;
  if (bound == aggregate_.keys.end() || (!labelled.event_time && !is_on_grid)) return;
  const auto is_in_every_set = [&](const Expr& key) {
    return role_of(key) == WindowRole::none || std::ranges::all_of(sets_, [&key](const std::vector<Expr>& set) {
             return std::ranges::count(set, key) > 0;
           });
  };
  if (!std::ranges::all_of(aggregate_.keys, is_in_every_set)) return;
  window_span_ = bound->span;
  std::erase_if(aggregate_.keys, [&](const Expr& key) { return role_of(key) != WindowRole::none; });
  aggregate_.window = labelled.spec;
  aggregate_.time = labelled.event_time.value_or(labelled.start);
  aggregate_.assigned = {labelled.start, labelled.end};
  labelled_ = true;
  regroups_ = !labelled.event_time;
}

ExpressionBinder Grouping::binder() {
  return input_.with_hook([this](const ast::Expr& expr) { return bind_grouped(expr); });
}

Bound Grouping::output(size_t index) const {
  return Bound::scalar(
      Expr::column_at(input_shape().leaves.size() + index, shape_.leaves[aggregate_.keys.size() + index].type));
}

std::optional<Bound> Grouping::bind_grouped(const ast::Expr& expr) {
  if (const ast::Name* name = bare_name(expr)) {
    const auto column = find_field(shape_.schema, name->text);
    return column ? std::optional{output(*column)} : std::nullopt;
  }
  const auto* call = std::get_if<ast::Call>(&expr.node);
  if (call == nullptr || call->over) return std::nullopt;
  if (const Signature* signature = find_signature(input_.builtins().aggregates, call->name.text)) {
    return bind_aggregate(*call, *signature);
  }
  if (same_name(call->name.text, grouping_function) &&
      find_signature(input_.builtins().functions, grouping_function) == nullptr)
    return bind_grouping(*call);
  const auto accessor = window_accessor_named(call->name.text);
  return accessor ? std::optional{bind_accessor(*call, accessor->first, accessor->second)} : std::nullopt;
}

Bound Grouping::bind_aggregate(const ast::Call& call, const Signature& signature) {
  const Shape rows = input_shape().unshadowed();
  const bool is_by_arrival = aggregate_.basis == TimeBasis::processing || regroups_;
  const RowOrder order =
      sorted_by_.empty()
          ? order_of_rows(ordered_shape_, is_by_arrival ? std::nullopt : aggregate_.time, input_.builtins().dialect)
          : RowOrder{rankings_in(rows, sorted_by_)};
  return add_call(bind_aggregate_call(call, signature, input_.over(rows), order));
}

Bound Grouping::bind_grouping(const ast::Call& call) {
  constexpr size_t most_bits = 62;
  if (call.arguments.empty() || call.arguments.size() > most_bits)
    throw UserError(ErrorCode::invalid, fmt::format("GROUPING takes 1 to {} items of GROUP BY", most_bits),
                    call.name.span);
  AggregateCall grouping{std::string(grouping_function), {}, std::nullopt, false, {TypeKind::bigint}};
  for (const ast::Expr& argument : call.arguments) {
    const Expr& key =
        grouping.arguments.emplace_back(input_.bind_scalar(resolve_item(argument, query_, input_shape().schema)));
    if (std::ranges::none_of(sets_, [&key](const std::vector<Expr>& set) { return std::ranges::count(set, key) > 0; }))
      throw UserError(ErrorCode::invalid, "GROUPING takes only items of GROUP BY", argument.span);
  }
  return sets_.size() == 1 ? Bound::scalar(bigint_constant(0)) : add_call(std::move(grouping));
}

Bound Grouping::add_call(AggregateCall call, bool is_shared) {
  std::vector<AggregateCall>& calls = aggregate_.calls;
  const auto index = is_shared ? static_cast<size_t>(std::ranges::find(calls, call) - calls.begin()) : calls.size();
  if (index == calls.size()) {
    shape_.add_hidden({to_string(call, input_shape().leaves), call.type});
    calls.push_back(std::move(call));
  }
  return output(shape_.schema.size() + index);
}

Bound Grouping::bind_accessor(const ast::Call& call, WindowKind kind, WindowRole role) const {
  const std::span arguments(call.arguments);
  if (arguments.empty() || bind_window(kind, call.name, arguments.subspan(1), input_.zone()) != aggregate_.window ||
      bind_window_time(arguments[0], input_) != aggregate_.time) {
    throw UserError(ErrorCode::invalid,
                    upper_case(call.name.text) + " must repeat the window in GROUP BY, with the same arguments",
                    call.name.span);
  }
  return output(index_of(role));
}

Expr Grouping::rewrite(Expr expr) const {
  const std::vector<Expr>& keys = aggregate_.keys;
  const auto key = static_cast<size_t>(std::ranges::find(keys, expr) - keys.begin());
  if (key < keys.size()) {
    Expr grouped_value = shape_.leaf(key);
    grouped_value.was_cast = expr.was_cast;
    return grouped_value;
  }
  if (expr.function == "PROCTIME") throw no_arrival_time(expr.span);
  if (expr.function == "CURRENT_WATERMARK") throw no_row_watermark(expr.span);
  if (!expr.is_column()) {
    for (Expr& argument : expr.arguments) argument = rewrite(std::move(argument));
    return expr;
  }
  const Shape& input = input_shape();
  if (expr.column >= input.leaves.size()) return shape_.leaf(keys.size() + expr.column - input.leaves.size());
  const WindowRole role = input.traits[expr.column].role;
  if (labelled_ && role != WindowRole::none) return shape_.leaf(keys.size() + index_of(role));
  throw UserError(
      ErrorCode::invalid,
      fmt::format("the column {} must be in GROUP BY or inside an aggregate", shown(input.leaves[expr.column].name)),
      expr.span)
      .with_sql_state("42803");
}

/// Removes the `AssignWindows` below, if only the grouping uses it: the aggregate then updates one pane a row.
bool Grouping::fuse_window_function(LogicalNode& input) const {
  const auto* filter = std::get_if<Filter>(&input.operation);
  LogicalNode& node = filter != nullptr ? input.inputs[0] : input;
  const auto* assign = std::get_if<AssignWindows>(&node.operation);
  if (assign == nullptr) return false;
  const size_t first_added = node.inputs[0].shape.leaves.size();
  if (reads_from(aggregate_, first_added) || (filter != nullptr && reads_leaves_from(filter->condition, first_added)))
    return false;
  const auto& keys = aggregate_.keys;
  if (assign->window.kind == WindowKind::session &&
      !std::is_permutation(keys.begin(), keys.end(), assign->partition_by.begin(), assign->partition_by.end()))
    return false;
  LogicalNode below = std::move(node.inputs[0]);
  node = std::move(below);
  if (filter != nullptr) input.shape = node.shape;
  return true;
}

Fill Grouping::bind_fill(const ast::Fill& clause) {
  const WindowKind kind = aggregate_.window.kind;
  if ((kind != WindowKind::tumble && kind != WindowKind::hop) || regroups_)
    throw UserError(ErrorCode::invalid, "FILL needs a TUMBLE or a HOP in its own query", clause.span);
  if (sets_.size() > 1) throw unsupported("FILL with grouping sets", clause.span);
  if (!aggregate_.keys.empty() && !clause.interval) {
    throw UserError(ErrorCode::invalid, "with keys, FILL needs to know how long after a key's latest row to go on",
                    clause.span, "write FILL FOR INTERVAL '1' HOUR");
  }
  const Expr time = input_shape().leaf(aggregate_.time.value());
  add_call({"MAX", {time}, std::nullopt, false, time.type}, false);
  Fill fill{aggregate_.keys.size(), aggregate_.window, std::nullopt, {}, time.column};
  if (clause.interval) fill.reach = duration_argument(*clause.interval, "FILL FOR");
  if (fill.reach && *fill.reach <= Duration{})
    throw UserError(ErrorCode::invalid, "FILL FOR must be positive", clause.span);
  for (const AggregateCall& call : aggregate_.calls) fill.counts.push_back(call.counts);
  return fill;
}

/// With no watermark, windows never close, and no row is late for them.
void Grouping::lose_watermark() {
  aggregate_.basis = TimeBasis::none;
  shape_.window.value().follows_watermark = false;
  for (LeafTraits& traits : shape_.traits) traits = {TimeBasis::none, traits.role, traits.role == WindowRole::time};
}

LogicalNode Grouping::finish(LogicalNode input, Timing timing, QueryContext& context, SubqueryJoins& subqueries) {
  std::vector<std::vector<bool>> sets;
  for (const std::vector<Expr>& set : sets_) {
    std::vector<bool>& has_key = sets.emplace_back();
    for (const Expr& key : aggregate_.keys) has_key.push_back(std::ranges::count(set, key) > 0);
  }
  const bool has_subqueries = subqueries.attach(input, [this](const ExprEditor& edit) {
    std::ranges::for_each(aggregate_.keys, edit);
    for (AggregateCall& call : aggregate_.calls) for_each_expr(call, edit);
  });
  if (has_subqueries && regroups_) input.shape.traits[aggregate_.time.value()].was_event_time = true;
  if (labelled_ && fuse_window_function(input)) aggregate_.assigned.reset();
  check_windows_per_row(aggregate_.window, context.catalog.limits().windows_per_row, window_span_);
  aggregate_.input_retracts = input.shape.retracts;
  aggregate_.merges_streams = input.shape.merges_streams;

  const ast::Emit changes{EmitMode::changes, std::nullopt, {}};
  // It follows its input, whose windows these are.
  if (regroups_) timing = {nullptr, timing.emit == nullptr && input.shape.retracts ? &changes : timing.emit};
  const ast::Lateness unbounded{};
  const bool has_lost_watermark =
      aggregate_.time && (has_subqueries || input.shape.traits[*aggregate_.time].was_event_time);
  if (has_lost_watermark) lose_watermark();
  if (has_lost_watermark && context.mode == QueryMode::continuous) {
    if (query_.fill)
      throw unsupported("FILL in a view over a subquery or a keyed table, which pass on no watermark,",
                        query_.fill->span);
    timing = {&unbounded, timing.emit == nullptr || timing.emit->mode == EmitMode::on_close ? &changes : timing.emit};
    context.notices.emplace_back("these windows never close, because any of their rows can still change");
  }
  decide_emission(aggregate_, shape_, timing, context);
  if (aggregate_.window.kind == WindowKind::count && !input.shape.in_arrival_order) {
    if (const auto* filter = find_step<ClockFilter>(input))
      throw cannot_follow_clock("it stands below COUNT_WINDOW", filter->bound.span,
                                "compare a time with NOW() in HAVING");
    throw unsupported("COUNT_WINDOW over an aggregate, a join, a union, OVER or a keyed table", window_span_,
                      "it counts a stream's rows in order of arrival");
  }
  if (aggregate_.time) check_windows_close(aggregate_, input, context.mode, window_span_);
  const bool is_session = aggregate_.window.kind == WindowKind::session;
  // The frontier of rows that have their sessions allows for the lateness already.
  if (is_session && aggregate_.assigned) aggregate_.lateness = {};
  if (is_session && !aggregate_.assigned && aggregate_.input_retracts) {
    if (sets.size() > 1) throw unsupported("a SESSION with grouping sets over rows that can change", window_span_);
    store_session_rows(input, aggregate_);
  }
  if (sets.size() == 1) return stacked(std::move(input), std::move(aggregate_), shape_);
  context.count_steps(sets.size() * count_steps(input), query_.span);
  return aggregate_each_set(input, aggregate_, shape_, sets);
}

}  // namespace weir
