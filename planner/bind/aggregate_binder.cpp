#include "planner/bind/aggregate_binder.h"

#include "planner/bind/casts.h"
#include "planner/bind/type_rules.h"
#include "planner/rewrite/decorrelation.h"

namespace weir {
namespace {

void check_clauses(const ast::Call& call, const Signature& signature) {
  const bool is_within_group = call.order && call.order->is_within_group && signature.takes_within_group;
  if (call.star && !call.arguments.empty())
    throw unsupported("a name before the * of an aggregate, outside MATCH_RECOGNIZE,", call.name.span,
                      "count one of that table's columns");
  if (call.star ? signature.name != "COUNT" : call.arguments.empty() && !is_within_group)
    throw UserError(ErrorCode::invalid, fmt::format("{} takes {}", signature.name, signature.takes), call.name.span);
  if (is_within_group && call.order->items.size() > 1)
    throw UserError(ErrorCode::invalid, signature.name + " takes one value in WITHIN GROUP",
                    call.order->items[1].expr.span);
  if (call.ignores_nulls == false)
    throw unsupported("RESPECT NULLS in an aggregate", call.name.span, "FIRST_VALUE and LAST_VALUE take it with OVER");
}

std::vector<Expr> arguments_of(const ast::Call& call, const Signature& signature, const ExpressionBinder& binder) {
  if (!signature.takes_rows) return binder.bind_arguments(call, signature);
  std::vector<Expr> arguments;
  arguments.reserve(call.arguments.size());
  for (const ast::Expr& argument : call.arguments) arguments.push_back(array_of(binder.bind(argument)));
  return arguments;
}

/// In SQL, such a call would belong to the outer query.
bool reads_only_outer_query(const AggregateCall& call) {
  return std::ranges::any_of(call.arguments, reads_parameters) && std::ranges::none_of(call.arguments, reads_columns) &&
         !(call.filter && reads_columns(*call.filter));
}

}  // namespace

std::vector<Ranking> rankings_in(const Shape& rows, std::span<const SortKey> order) {
  std::vector<Ranking> rankings;
  rankings.reserve(order.size());
  for (const auto& [leaf, descending, nulls_first] : order)
    rankings.push_back({rows.leaf(leaf), descending, nulls_first});
  return rankings;
}

RowOrder order_of_rows(const Shape& rows, std::optional<size_t> window_time, uint32_t dialect) {
  std::vector<size_t> leaves = rows.input_order();
  // The rows that one row has become, as by UNNEST, have an order too.
  if (rows.in_arrival_order && dialect > 1) leaves.insert(leaves.end(), rows.key.begin(), rows.key.end() - 1);
  // In dialect 1, state that takes rows back has stored them in their input order.
  const bool keeps_input_order = dialect == 1 && rows.retracts;
  const bool are_windows = rows.window && !rows.window->event_time;
  const std::optional<size_t> time = window_time ? window_time : rows.event_time_leaf();
  if (time && !are_windows && !keeps_input_order) {
    std::erase(leaves, *time);
    leaves.insert(leaves.begin(), *time);
  }
  RowOrder order{{}, rows.can_change() && !keeps_input_order, time || are_windows || !rows.retracts};
  for (const size_t leaf : leaves) order.rankings.push_back({rows.leaf(leaf)});
  return order;
}

AggregateCall bind_aggregate_call(const ast::Call& call, const Signature& signature, const ExpressionBinder& binder,
                                  const RowOrder& order) {
  check_clauses(call, signature);
  AggregateCall bound{
      signature.name,  arguments_of(call, signature, binder), std::nullopt, call.distinct, {}, {}, signature.user,
      signature.counts};
  for (const auto& [key, descending, nulls_first] :
       call.order ? std::span(call.order->items) : std::span<const ast::OrderItem>{})
    bound.order.push_back({binder.bind_scalar(key), descending, nulls_first.value_or(!descending)});
  std::ranges::for_each(bound.order, check_has_order, &Ranking::key);
  const bool is_within_group = call.order && call.order->is_within_group && signature.takes_within_group;
  if (is_within_group) bound.arguments.insert(bound.arguments.begin(), bound.order[0].key);

  if (signature.order == Signature::Order::not_at_all) {
    if (!is_within_group) bound.order.clear();
  } else if (order.prefers_values && (call.order || signature.order == Signature::Order::of_rows_or_values)) {
    bound.order.push_back({bound.arguments[0]});
  } else if (order.is_by_time || signature.order == Signature::Order::of_rows_or_values) {
    if (!is_within_group) bound.order.insert(bound.order.end(), order.rankings.begin(), order.rankings.end());
  } else {
    throw UserError(ErrorCode::invalid,
                    signature.name + " goes by the order of its rows, but these can change and have no event time",
                    call.name.span, fmt::format("give it an order, as in {}(x ORDER BY y)", signature.name));
  }

  bound.has_own_order = call.order && !bound.order.empty();
  if (call.filter) bound.filter = binder.bind_condition(*call.filter, "FILTER");
  if (signature.takes_rows && call.ignores_nulls) {
    const Expr has_value = predicate("NOT", {predicate("IS NULL", {bound.arguments.back().arguments[0]})});
    bound.filter = bound.filter ? conjunction_of({*bound.filter, has_value}) : has_value;
  }
  bound.type = binder.fit_arguments(bound.arguments, signature, call.name.span);
  if (Expr checked = Expr::call(signature.name, bound.arguments, bound.type); signature.check) signature.check(checked);
  if (!call.over && reads_only_outer_query(bound))
    throw unsupported("an aggregate in a subquery that reads only the query around it", call.name.span,
                      "compute it in that query");
  return bound;
}

}  // namespace weir
