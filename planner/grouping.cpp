#include "planner/grouping.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/value/text.h"
#include "planner/emission.h"
#include "planner/literals.h"
#include "planner/window_binder.h"

namespace weir {
namespace {

bool has_aggregate(const ast::Expr& expr, const Builtins& builtins) {
  if (const auto* cast = std::get_if<ast::Cast>(&expr.node)) return has_aggregate(*cast->operand, builtins);
  const auto* call = std::get_if<ast::Call>(&expr.node);
  return call != nullptr &&
         (find_signature(builtins.aggregates, call->name.text) != nullptr ||
          std::ranges::any_of(call->arguments, [&](const ast::Expr& each) { return has_aggregate(each, builtins); }));
}

std::optional<WindowKind> window_kind_of(const ast::Expr& expr) {
  const auto* call = std::get_if<ast::Call>(&expr.node);
  return call != nullptr ? window_kind_named(call->name.text) : std::nullopt;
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

bool reads_from(const Expr& expr, size_t first_leaf) {
  bool found = false;
  for_each_column(expr, [&](size_t leaf) { found |= leaf >= first_leaf; });
  return found;
}

bool reads_from(const Aggregate& aggregate, size_t first_leaf) {
  const auto reads = [first_leaf](const Expr& expr) { return reads_from(expr, first_leaf); };
  return std::ranges::any_of(aggregate.keys, reads) ||
         std::ranges::any_of(aggregate.calls, [&](const AggregateCall& call) {
           return std::ranges::any_of(call.arguments, reads) || (call.filter && reads(*call.filter));
         });
}

size_t index_of(WindowRole role) { return static_cast<size_t>(role) - static_cast<size_t>(WindowRole::start); }

}  // namespace

bool is_grouped(const ast::Query& query, const Builtins& builtins) {
  return !query.group_by.empty() || query.having || std::ranges::any_of(query.items, [&](const ast::SelectItem& item) {
    return item.expr && has_aggregate(*item.expr, builtins);
  });
}

Grouping::Grouping(const ast::Query& query, const ExpressionBinder& input) : input_(input) {
  for (const ast::Expr& item : query.group_by) {
    if (const auto kind = window_kind_of(item)) add_window(std::get<ast::Call>(item.node), *kind);
  }
  for (const ast::Expr& item : query.group_by) {
    if (!window_kind_of(item)) add_key(item, query);
  }
  const std::optional<RowWindow>& window = input_shape().window;
  if (aggregate_.window.kind == WindowKind::global && window) adopt_labelled_window(*window);

  for (const Expr& key : aggregate_.keys)
    shape_.key.push_back(shape_.add_hidden({to_string(key, input_shape().leaves), key.type}));
  if (aggregate_.time) {
    aggregate_.basis = input_shape().traits[*aggregate_.time].basis;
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

void Grouping::add_key(const ast::Expr& item, const ast::Query& query) {
  const ast::Expr& expr = resolve_item(item, query, input_shape().schema);
  const ast::Name* name = bare_name(expr);
  // Listing a window's own columns beside it changes nothing.
  if (name != nullptr && aggregate_.time && !find_field(input_shape().schema, name->text) &&
      (same_name(name->text, "window_start") || same_name(name->text, "window_end") ||
       same_name(name->text, "window_time"))) {
    return;
  }
  for (Expr& key : input_.bind(expr).leaves) {
    if (std::ranges::find(aggregate_.keys, key) == aggregate_.keys.end()) aggregate_.keys.push_back(std::move(key));
  }
}

void Grouping::adopt_labelled_window(const RowWindow& labelled) {
  const auto role_of = [this](const Expr& key) {
    return key.is_column() ? input_shape().traits[key.column].role : WindowRole::none;
  };
  const bool start_suffices = labelled.spec.kind == WindowKind::tumble || labelled.spec.kind == WindowKind::hop;
  const auto bound = std::ranges::find_if(aggregate_.keys, [&](const Expr& key) {
    return role_of(key) != WindowRole::none && (start_suffices || role_of(key) != WindowRole::start);
  });
  if (!labelled.event_time || bound == aggregate_.keys.end()) return;
  window_span_ = bound->span;
  std::erase_if(aggregate_.keys, [&](const Expr& key) { return role_of(key) != WindowRole::none; });
  aggregate_.window = labelled.spec;
  aggregate_.time = labelled.event_time;
  aggregate_.assigned = {labelled.start, labelled.end};
  labelled_ = true;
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
  if (call == nullptr) return std::nullopt;
  if (const Signature* signature = find_signature(input_.builtins().aggregates, call->name.text)) {
    return bind_aggregate(*call, *signature);
  }
  const auto accessor = window_accessor_named(call->name.text);
  return accessor ? std::optional{bind_accessor(*call, accessor->first, accessor->second)} : std::nullopt;
}

Bound Grouping::bind_aggregate(const ast::Call& call, const Signature& signature) {
  if (call.star ? signature.name != "COUNT" : call.arguments.empty()) {
    throw UserError(ErrorCode::invalid, fmt::format("{} takes {}", signature.name, signature.takes), call.name.span);
  }
  const Shape rows = input_shape().unshadowed();
  const ExpressionBinder binder = input_.over(rows);
  auto [arguments, type] = binder.bind_arguments(call, signature);
  AggregateCall bound{signature.name, std::move(arguments), std::nullopt, call.distinct, type};
  if (call.filter) bound.filter = binder.bind_condition(*call.filter, "FILTER");

  std::vector<AggregateCall>& calls = aggregate_.calls;
  const auto index = static_cast<size_t>(std::ranges::find(calls, bound) - calls.begin());
  if (index == calls.size()) {
    const std::string argument = call.star ? "*" : to_string(bound.arguments[0], input_shape().leaves);
    shape_.add_hidden({fmt::format("{}({}{})", signature.name, call.distinct ? "DISTINCT " : "", argument), type});
    calls.push_back(std::move(bound));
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
  if (key < keys.size()) return shape_.leaf(key);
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
      expr.span);
}

/// Removes the `AssignWindows` below, if only the grouping uses it: the aggregate then updates one pane a row.
bool Grouping::fuse_window_function(LogicalNode& input) const {
  const auto* filter = std::get_if<Filter>(&input.operation);
  LogicalNode& node = filter != nullptr ? input.inputs[0] : input;
  const auto* assign = std::get_if<AssignWindows>(&node.operation);
  if (assign == nullptr) return false;
  const size_t first_added = node.inputs[0].shape.leaves.size();
  if (reads_from(aggregate_, first_added) || (filter != nullptr && reads_from(filter->condition, first_added)))
    return false;
  const auto& keys = aggregate_.keys;
  if (assign->window.kind == WindowKind::session &&
      !std::is_permutation(keys.begin(), keys.end(), assign->partition_by.begin(), assign->partition_by.end())) {
    throw unsupported("grouping a SESSION by other columns than its PARTITION BY", assign->span,
                      "list the same columns in both");
  }
  LogicalNode below = std::move(node.inputs[0]);
  node = std::move(below);
  if (filter != nullptr) input.shape = node.shape;
  return true;
}

void Grouping::check_time(const Shape& input, QueryContext& context) const {
  if (aggregate_.window.kind == WindowKind::count && !input.in_arrival_order) {
    throw unsupported("COUNT_WINDOW over an aggregate", window_span_, "it counts a stream's rows in order of arrival");
  }
  if (aggregate_.window.kind == WindowKind::session && input.retracts) {
    throw unsupported("SESSION over rows that can change", window_span_, "give the query below it EMIT FINAL");
  }
  if (!aggregate_.time || aggregate_.basis != TimeBasis::none) return;
  const auto event_time = std::ranges::find(input.traits, TimeBasis::event, &LeafTraits::basis);
  const bool has_event_time =
      event_time != input.traits.end() && input.is_visible(static_cast<size_t>(event_time - input.traits.begin()));
  if (context.mode != QueryMode::continuous && (!has_event_time || aggregate_.lateness == forever)) return;
  throw UserError(
      ErrorCode::invalid,
      fmt::format("{} has no watermark, so its windows would never close", shown(input.leaves[*aggregate_.time].name)),
      window_span_,
      has_event_time
          ? "use the event time, " + shown(input.leaves[static_cast<size_t>(event_time - input.traits.begin())].name)
          : "declare a WATERMARK for it, or use a PROCTIME() column or a view's window_time");
}

LogicalNode Grouping::finish(LogicalNode input, Timing timing, QueryContext& context) {
  if (labelled_ && fuse_window_function(input)) aggregate_.assigned.reset();
  check_windows_per_row(aggregate_.window, context.catalog.limits().windows_per_row, window_span_);
  aggregate_.input_retracts = input.shape.retracts;
  decide_emission(aggregate_, timing, context);
  check_time(input.shape, context);
  shape_.retracts = aggregate_.retracts;
  return stacked(std::move(input), std::move(aggregate_), shape_);
}

}  // namespace weir
