#include "planner/bind/select_binder.h"

#include "parser/ast_walk.h"
#include "parser/parser.h"
#include "parser/value/text.h"
#include "planner/bind/function_binder.h"
#include "planner/bind/grouping.h"
#include "planner/bind/literals.h"
#include "planner/bind/parameters.h"
#include "planner/bind/session_rows.h"
#include "planner/bind/top_n_binder.h"
#include "planner/bind/window_binder.h"
#include "planner/rewrite/filters.h"
#include "planner/shape/row_order.h"

namespace weir {
namespace {

bool has_time_window(const ast::Query& query) {
  return (query.from && query.from->window) ||
         std::ranges::any_of(query.group_by, [](const ast::Expr& item) { return window_kind_of(item).has_value(); });
}

bool goes_by_event_time(const ast::Query& query) {
  return has_time_window(query) || (query.from && query.from->match) ||
         std::ranges::any_of(query.joins, [](const ast::Join& join) { return join.is_asof || join.as_of; });
}

/// `HAVING` and `QUALIFY` can name what `SELECT` has named, unless the input has such a column.
Expr bind_with_aliases(const ast::Expr& condition, std::string_view clause, const ast::Query& query,
                       const ExpressionBinder& binder) {
  const auto bind_alias = [&](const ast::Expr& expr) -> std::optional<Bound> {
    const ast::Name* name = bare_name(expr);
    if (name == nullptr || binder.knows(expr)) return std::nullopt;
    for (const ast::SelectItem& item : query.items) {
      if (item.alias && item.expr && same_name(item.alias->text, name->text)) return binder.bind(*item.expr);
    }
    return std::nullopt;
  };
  return binder.for_condition().with_hook(bind_alias).bind_condition(condition, clause);
}

size_t row_count(const ast::Expr& number, std::string_view clause) {
  assume_type(number, {TypeKind::bigint});
  const ast::Literal* given = parameter_as_literal(number, {TypeKind::bigint});
  const bool is_whole = given != nullptr && !given->text.empty() && std::ranges::all_of(given->text, is_digit);
  const std::optional<int64_t> count = integer_literal(
      is_whole ? ast::Expr{ast::Literal{ast::Literal::Kind::number, given->text}, number.span} : number);
  if (!count) throw UserError(ErrorCode::invalid, fmt::format("{} must be a whole number", clause), number.span);
  return static_cast<size_t>(*count);
}

LogicalNode filled(LogicalNode windows, Fill fill, LogicalNode rows) {
  // The time is a leaf from before any window function too.
  if (std::holds_alternative<AssignWindows>(rows.operation) && fill.input_time < rows.inputs[0].shape.leaves.size())
    rows = LogicalNode(std::move(rows.inputs[0]));
  Shape shape = windows.shape;
  fill.retracts = shape.retracts;
  LogicalNode node = stacked(std::move(windows), std::move(fill), std::move(shape));
  node.add_input(std::move(rows));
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
    : context_(context), catalog_(catalog), builtins_(catalog.with_own_functions()), zone_(std::move(zone)) {}

QueryBinder QueryBinder::deeper(const NamedQueries* named) const {
  QueryBinder binder = *this;
  binder.named_ = named;
  ++binder.depth_;
  return binder;
}

ExpressionBinder::Hook QueryBinder::noting_calls() const {
  return [this](const ast::Expr& expr) -> std::optional<Bound> {
    if (CatalogEntryPtr function = function_called_by(expr, catalog_)) noted(std::move(function));
    return std::nullopt;
  };
}

ExpressionBinder QueryBinder::binder_for(const Shape& rows, const std::string& table,
                                         SubqueryBinder* subqueries) const {
  const bool ends = context_.mode != QueryMode::continuous;
  return {*builtins_,
          zone_,
          {rows, table, outer_, subqueries, &context_},
          {ends ? std::optional{context_.settings.now} : std::nullopt,
           ends && context_.streams.empty() ? nullptr : &context_.reads_arrival},
          noting_calls()};
}

SubqueryBinder QueryBinder::subqueries_under(Timing timing) const {
  return {context_,
          [this, timing](const ast::Query& query, OuterQuery& outer) {
            QueryBinder inner = deeper(named_);
            inner.outer_ = &outer;
            return inner.bind(query, timing);
          },
          [this, timing](const ast::Name& function, const SubqueryBinder& caller) {
            return expand_function(function, caller, timing);
          }};
}

bool QueryBinder::tests_fixed_clock(const std::optional<ast::Expr>& condition) const {
  const auto is_clock = [this](const ast::Expr& part) {
    const auto* call = std::get_if<ast::Call>(&part.node);
    return call != nullptr && means_clock(call->name.text, builtins_->dialect);
  };
  return context_.mode != QueryMode::continuous && condition && any_part(*condition, is_clock);
}

void QueryBinder::note_clock_test(const std::optional<ast::Expr>& condition, LogicalNode& rows) const {
  if (tests_fixed_clock(condition)) rows.has_passed_clock_test = true;
}

LogicalNode QueryBinder::bind(const ast::Query& query, Timing timing, size_t next_named) const {
  if (depth_ + query.joins.size() > limits().sql_nesting) throw nested_too_deeply(query.span, limits().sql_nesting);
  context_.count_query(query.span);
  if (next_named < query.with.size()) {
    const NamedQueries named{query.with[next_named], named_, outer_};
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
  // In dialect 1, no step waits for the sake of another.
  const bool needs_watermark =
      builtins_->dialect > 1 && (goes_by_event_time(query) || (timing.needs_watermark && !grouped));
  return bind_select(query, timing, lent, bind_sources(query, {lent.lateness, lent.emit, needs_watermark, &timing}));
}

LogicalNode QueryBinder::bind_select(const ast::Query& query, Timing timing, Timing lent, LogicalNode node) const {
  const std::string table = query.from && query.joins.empty() ? alias_of(*query.from) : "";
  // In dialect 1, only a time that is among the rows' own columns counts.
  const bool needs_time = builtins_->dialect > 1 && has_ordered_aggregate(query, *builtins_);
  const std::optional<size_t> event_time = needs_time ? reveal_event_time(node) : std::nullopt;
  std::optional<LogicalNode> unfiltered = query.fill ? std::optional{node} : std::nullopt;
  SubqueryBinder subqueries = subqueries_under(lent);
  SubqueryJoins& joins = subqueries.joins();
  if (query.where) {
    Expr where =
        binder_for(node.shape.unshadowed(), table, &subqueries).for_condition().bind_condition(*query.where, "WHERE");
    const std::optional<Expr> rest =
        is_grouped(query, *builtins_) ? filter_before_sessions(node, std::move(where)) : std::move(where);
    if (rest) node = joins.filtered(std::move(node), *rest);
    note_clock_test(query.where, node);
  }

  const Shape input = node.shape;
  const ExpressionBinder rows = binder_for(input, table, &subqueries);
  std::optional<Grouping> grouping;
  if (is_grouped(query, *builtins_)) grouping.emplace(query, rows, node, event_time);
  const ExpressionBinder groups = grouping ? grouping->binder() : rows;
  OverCalls over_calls(query, groups);
  const ExpressionBinder binder = over_calls.binder();
  SelectList list = bind_select_list(query, binder);
  std::optional<Expr> qualify =
      query.qualify ? std::optional{bind_with_aliases(*query.qualify, "QUALIFY", query, binder)} : std::nullopt;
  const auto for_each_output = [&](const ExprEditor& edit) {
    std::ranges::for_each(list.leaves, edit);
    if (qualify) edit(*qualify);
  };

  if (grouping) {
    const auto regroup = [&](Expr& expr) { expr = grouping->rewrite(std::move(expr)); };
    for_each_output(regroup);
    over_calls.for_each_input(regroup);
    std::optional<Expr> having =
        query.having ? std::optional{bind_with_aliases(*query.having, "HAVING", query, groups)} : std::nullopt;
    if (having) regroup(*having);
    std::optional<Fill> fill = query.fill ? std::optional{grouping->bind_fill(*query.fill)} : std::nullopt;
    node = grouping->finish(std::move(node), timing, context_, joins);
    if (fill) node = filled(std::move(node), std::move(*fill), std::move(unfiltered.value()));
    if (having) node = joins.filtered(std::move(node), std::move(*having));
    note_clock_test(query.having, node);
  }
  joins.attach(node, [&](const ExprEditor& edit) { over_calls.for_each_input(edit); });
  node = over_calls.finish(std::move(node),
                           grouping ? Timing{} : Timing{lent.lateness, lent.emit, timing.needs_watermark}, context_);
  for_each_output([&](Expr& expr) { expr = over_calls.resolve(std::move(expr)); });
  if (qualify) node = joins.filtered(std::move(node), std::move(*qualify));
  note_clock_test(query.qualify, node);
  joins.attach(node, [&](const ExprEditor& edit) { std::ranges::for_each(list.leaves, edit); });
  return picked(project(std::move(node), list), query, list, timing);
}

/// Applies `DISTINCT`, `ORDER BY`, `LIMIT` and `OFFSET`.
LogicalNode QueryBinder::picked(LogicalNode input, const ast::Query& query, const SelectList& list,
                                Timing timing) const {
  if (query.distinct) input = distinct(std::move(input), list, *query.distinct, timing);
  const bool cuts = query.limit || query.offset;
  if (list.distinct_on.empty())
    return cuts || !list.order.empty() ? sorted(std::move(input), query, list.order) : std::move(input);
  input = first_row_of_each(std::move(input), list.distinct_on, list.order, timing, context_.mode);
  // In a view, ORDER BY then only chooses among the rows of a key.
  const bool sorts = cuts || (!list.order.empty() && context_.mode != QueryMode::continuous);
  if (sorts) return sorted(std::move(input), query, list.order);
  if (&query == context_.outermost) {
    const auto is_hidden = [&input](const SortKey& key) { return !input.shape.is_visible(key.leaf); };
    context_.order.assign(list.order.begin(), std::ranges::find_if(list.order, is_hidden));
  }
  return all_columns(std::move(input));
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
  decide_emission(aggregate, shape, {}, context_);
  return stacked(std::move(input), std::move(aggregate), std::move(shape));
}

LogicalNode QueryBinder::sorted(LogicalNode input, const ast::Query& query, const std::vector<SortKey>& order) const {
  Sort sort{order, std::nullopt};
  if (query.limit) sort.limit = row_count(*query.limit, "LIMIT");
  if (query.offset) sort.offset = row_count(*query.offset, "OFFSET");
  if (context_.mode == QueryMode::continuous) {
    if (!sort.limit) {
      throw unsupported(
          "ORDER BY or OFFSET with no LIMIT in a continuous query",
          order.empty() ? query.offset.value().span : query.order_by[0].expr.span,
          "with a LIMIT they keep the first rows up to date; otherwise sort when you SELECT from the view");
    }
    LogicalNode first = first_rows(std::move(input), {}, sort, context_.mode);
    if (&query != context_.outermost) return all_columns(std::move(first));
    // The stored rows of an older view have no place for what it is ordered by.
    const auto is_selected = [&first](const SortKey& key) { return first.shape.is_visible(key.leaf); };
    if (builtins_->dialect > 1 || std::ranges::all_of(order, is_selected)) context_.order = order;
    return all_columns(std::move(first), context_.order);
  }
  if (&query == context_.outermost) context_.order = order;
  Shape shape = input.shape;
  if (!order.empty() || !shape.in_arrival_order) {
    // So that a limit keeps the same rows however the work was split.
    break_ties(sort.keys, shape);
    for (LeafTraits& traits : shape.traits)
      traits = {TimeBasis::none, traits.role, traits.was_event_time || traits.basis == TimeBasis::event};
    if (shape.window) shape.window->follows_watermark = false;
  }
  shape.retracts = false;
  shape.changes_when_live = shape.changes_when_live || sort.limit;
  return stacked(std::move(input), std::move(sort), std::move(shape));
}

}  // namespace weir
