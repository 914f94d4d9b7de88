#include "planner/bind/select_binder.h"

#include "parser/parser.h"
#include "parser/value/text.h"
#include "planner/bind/grouping.h"
#include "planner/bind/literals.h"
#include "planner/bind/top_n_binder.h"
#include "planner/bind/window_binder.h"
#include "planner/rewrite/filters.h"

namespace weir {
namespace {

bool has_time_window(const ast::Query& query) {
  return (query.from && query.from->window) ||
         std::ranges::any_of(query.group_by, [](const ast::Expr& item) { return window_kind_of(item).has_value(); });
}

/// `QUALIFY` can name what `SELECT` has named, unless the input has such a column.
Expr bind_qualify(const ast::Query& query, const ExpressionBinder& binder) {
  const auto bind_alias = [&](const ast::Expr& expr) -> std::optional<Bound> {
    const ast::Name* name = bare_name(expr);
    if (name == nullptr || find_field(binder.scope().shape.schema, name->text)) return std::nullopt;
    for (const ast::SelectItem& item : query.items) {
      if (item.alias && item.expr && same_name(item.alias->text, name->text)) return binder.bind(*item.expr);
    }
    return std::nullopt;
  };
  return binder.with_hook(bind_alias).bind_condition(query.qualify.value(), "QUALIFY");
}

LogicalNode filled(LogicalNode windows, Fill fill, LogicalNode rows) {
  // The time is a leaf from before any window function too.
  if (std::holds_alternative<AssignWindows>(rows.operation) && fill.input_time < rows.inputs[0].shape.leaves.size())
    rows = LogicalNode(std::move(rows.inputs[0]));
  Shape shape = windows.shape;
  fill.retracts = shape.retracts;
  LogicalNode node = stacked(std::move(windows), std::move(fill), std::move(shape));
  node.inputs.push_back(std::move(rows));
  return node;
}

/// Whether the rows are events in windows that a clock closes, and their columns tell which.
bool shows_window_of_events(const Shape& rows) {
  const std::optional<RowWindow>& window = rows.window;
  return window && window->event_time && rows.traits[*window->event_time].basis != TimeBasis::none &&
         std::ranges::any_of(std::span(rows.traits).first(leaf_count(rows.schema)),
                             [&](const LeafTraits& traits) { return window->is_told_by(traits.role); });
}

ast::Query grouping_by_all(const Schema& columns, Span span) {
  ast::Query query;
  query.items.push_back({std::nullopt, std::nullopt, true, span});
  for (const Field& column : columns) query.group_by.push_back({ast::Reference{{{column.name, span}}}, span});
  return query;
}

}  // namespace

QueryBinder::QueryBinder(QueryContext& context, const Catalog& catalog, TimeZone zone)
    : context_(context), catalog_(catalog), builtins_(catalog.with_own_aggregates()), zone_(std::move(zone)) {}

QueryBinder QueryBinder::deeper(const NamedQueries* named) const {
  QueryBinder binder = *this;
  binder.named_ = named;
  ++binder.depth_;
  return binder;
}

ExpressionBinder QueryBinder::binder_for(const Shape& rows, const std::string& table) const {
  const bool ends = context_.mode != QueryMode::continuous;
  return {*builtins_,
          zone_,
          {rows, table},
          {ends ? std::optional{context_.now} : std::nullopt,
           ends && context_.streams.empty() ? nullptr : &context_.reads_arrival}};
}

LogicalNode QueryBinder::bind(const ast::Query& query, Timing timing, size_t next_named) const {
  if (depth_ + query.joins.size() > limits().sql_nesting) throw nested_too_deeply(query.span, limits().sql_nesting);
  context_.count_query(query.span);
  if (next_named < query.with.size()) {
    const NamedQueries named{query.with[next_named], named_};
    return deeper(&named).bind(query, timing, next_named + 1);
  }
  // The batch answer leaves no row out at any level.
  const auto asks_for_batch = [&] {
    return context_.mode != QueryMode::continuous && timing.lateness != nullptr && !timing.lateness->interval;
  };
  if (query.lateness && !asks_for_batch()) timing.lateness = &*query.lateness;
  if (query.emit) timing.emit = &*query.emit;
  const bool grouped = is_grouped(query, *builtins_);
  const Timing lent{grouped && has_time_window(query) && !asks_for_batch() ? nullptr : timing.lateness,
                    grouped ? nullptr : timing.emit};
  return bind_select(query, timing, lent, bind_sources(query, lent));
}

LogicalNode QueryBinder::bind_select(const ast::Query& query, Timing timing, Timing lent, LogicalNode node) const {
  const std::string table = query.from && query.joins.empty() ? alias_of(*query.from) : "";
  std::optional<LogicalNode> unfiltered = query.fill ? std::optional{node} : std::nullopt;
  if (query.where) {
    Expr where = binder_for(node.shape.unshadowed(), table).bind_condition(*query.where, "WHERE");
    node = filtered(std::move(node), std::move(where));
  }
  const Shape input = node.shape;
  const ExpressionBinder rows = binder_for(input, table);
  std::optional<Grouping> grouping;
  if (is_grouped(query, *builtins_)) grouping.emplace(query, rows);
  const ExpressionBinder groups = grouping ? grouping->binder() : rows;
  OverCalls over_calls(query, groups);
  const ExpressionBinder binder = over_calls.binder();
  SelectList list = bind_select_list(query, binder);
  std::optional<Expr> qualify = query.qualify ? std::optional{bind_qualify(query, binder)} : std::nullopt;
  const auto rewrite_all = [&](const OverCalls::Rewrite& rewrite) {
    for (Expr& leaf : list.leaves) leaf = rewrite(std::move(leaf));
    if (qualify) qualify = rewrite(std::move(*qualify));
  };

  if (grouping) {
    const auto regroup = [&](Expr expr) { return grouping->rewrite(std::move(expr)); };
    rewrite_all(regroup);
    over_calls.rewrite(regroup);
    std::optional<Expr> having =
        query.having ? std::optional{regroup(groups.bind_condition(*query.having, "HAVING"))} : std::nullopt;
    std::optional<Fill> fill = query.fill ? std::optional{grouping->bind_fill(*query.fill)} : std::nullopt;
    node = grouping->finish(std::move(node), timing, context_);
    if (fill) node = filled(std::move(node), std::move(*fill), std::move(unfiltered.value()));
    if (having) node = filtered(std::move(node), std::move(*having));
  }
  node = over_calls.finish(std::move(node), grouping ? Timing{} : lent, context_);
  rewrite_all([&](Expr expr) { return over_calls.resolve(std::move(expr)); });
  if (qualify) node = filtered(std::move(node), std::move(*qualify));
  node = project(std::move(node), list);
  if (query.distinct) node = distinct(std::move(node), list, *query.distinct, timing);
  return query.limit || !list.order.empty() ? sorted(std::move(node), query, list.order) : std::move(node);
}

LogicalNode QueryBinder::distinct(LogicalNode input, const SelectList& list, Span span, Timing timing) const {
  if (list.leaves.size() != leaf_count(list.schema)) {
    throw UserError(ErrorCode::invalid, "with DISTINCT, ORDER BY can use only selected columns", span);
  }
  if (shows_window_of_events(input.shape))
    return bind_select(grouping_by_all(list.schema, span), timing, {}, std::move(input));
  Aggregate aggregate;
  Shape shape;
  for (const Field& field : list.schema) shape.add(field);
  for (size_t leaf = 0; leaf < shape.leaves.size(); ++leaf) {
    aggregate.keys.push_back(shape.leaf(leaf));
    shape.key.push_back(leaf);
  }
  aggregate.input_retracts = input.shape.retracts;
  decide_emission(aggregate, {}, context_);
  shape.retracts = aggregate.retracts;
  return stacked(std::move(input), std::move(aggregate), std::move(shape));
}

LogicalNode QueryBinder::sorted(LogicalNode input, const ast::Query& query, const std::vector<SortKey>& order) const {
  Sort sort{order, std::nullopt};
  if (query.limit) {
    const auto limit = integer_literal(*query.limit);
    if (!limit) throw UserError(ErrorCode::invalid, "LIMIT must be a whole number", query.limit->span);
    sort.limit = static_cast<size_t>(*limit);
  }
  if (context_.mode == QueryMode::continuous) {
    if (order.empty() || !sort.limit) {
      throw unsupported("ORDER BY or LIMIT alone in a continuous query",
                        order.empty() ? query.limit->span : query.order_by[0].expr.span,
                        "together they keep the first rows up to date; otherwise sort when you SELECT from the view");
    }
    LogicalNode top = ranked(std::move(input), {}, order, {}, context_.mode);
    std::get<TopN>(top.operation).limit = *sort.limit;
    return all_columns(std::move(top));
  }
  Shape shape = input.shape;
  if (!order.empty() || !shape.in_arrival_order) {
    // So that a limit keeps the same rows however the work was split.
    break_ties(sort.keys, shape);
    for (LeafTraits& traits : shape.traits) traits.basis = TimeBasis::none;
    if (shape.window) shape.window->follows_watermark = false;
  }
  shape.retracts = false;
  return stacked(std::move(input), std::move(sort), std::move(shape));
}

}  // namespace weir
