#include "planner/query_binder.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/parser.h"
#include "parser/value/overloaded.h"
#include "parser/value/text.h"
#include "planner/emission.h"
#include "planner/file_streams.h"
#include "planner/grouping.h"
#include "planner/literals.h"
#include "planner/select_list.h"
#include "planner/window_binder.h"

namespace weir {
namespace {

/// One `WITH` entry, and those that it can see.
struct NamedQueries {
  const ast::NamedQuery& latest;
  const NamedQueries* earlier;
};

LogicalNode scan(Scan::Source source, const std::string& name, Shape shape) {
  return {Scan{source, name}, std::move(shape), {}};
}

LogicalNode filtered(LogicalNode input, Expr condition) {
  Shape shape = input.shape;
  return stacked(std::move(input), Filter{std::move(condition)}, std::move(shape));
}

bool has_time_window(const ast::Query& query) {
  return (query.from && query.from->window) || std::ranges::any_of(query.group_by, [](const ast::Expr& item) {
           const auto* call = std::get_if<ast::Call>(&item.node);
           return call != nullptr && window_kind_named(call->name.text);
         });
}

class QueryBinder {
 public:
  QueryBinder(QueryContext& context, const Catalog& catalog, TimeZone zone, const NamedQueries* named, size_t depth)
      : context_(context), catalog_(catalog), zone_(std::move(zone)), named_(named), depth_(depth) {}

  LogicalNode bind(const ast::Query& query, Timing timing, size_t next_named = 0) const {
    if (depth_ > limits().sql_nesting) throw nested_too_deeply(query.span, limits().sql_nesting);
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
    const bool grouped = is_grouped(query, builtins());
    const Timing lent{grouped && has_time_window(query) && !asks_for_batch() ? nullptr : timing.lateness,
                      grouped ? nullptr : timing.emit};

    LogicalNode node = query.from ? bind_from(*query.from, lent) : scan(Scan::Source::one_row, "", numbered_rows({}));
    const Shape input = node.shape;
    const ExpressionBinder binder(builtins(), zone_, {input, query.from ? alias_of(*query.from) : ""});
    if (query.where)
      node = filtered(std::move(node), binder.over(input.unshadowed()).bind_condition(*query.where, "WHERE"));

    const SelectList list = grouped ? bind_groups(query, binder, timing, node) : bind_select_list(query, binder);
    node = project(std::move(node), list);
    if (query.distinct) node = distinct(std::move(node), list, *query.distinct);
    return query.limit || !list.order.empty() ? sorted(std::move(node), query, list.order) : std::move(node);
  }

 private:
  const Limits& limits() const { return context_.catalog.limits(); }
  const Builtins& builtins() const { return context_.catalog.builtins(); }

  QueryBinder deeper(const NamedQueries* named) const { return {context_, catalog_, zone_, named, depth_ + 1}; }

  static std::string alias_of(const ast::From& from) {
    if (from.alias) return from.alias->text;
    if (const auto* file = std::get_if<ast::FileName>(&from.source)) return quoted_with('\'', file->path.text);
    const auto* table = std::get_if<ast::TableName>(&from.source);
    return table != nullptr ? table->name.text : "";
  }

  SelectList bind_groups(const ast::Query& query, const ExpressionBinder& input, Timing timing,
                         LogicalNode& node) const {
    Grouping grouping(query, input);
    const ExpressionBinder binder = grouping.binder();
    SelectList list = bind_select_list(query, binder);
    for (Expr& leaf : list.leaves) leaf = grouping.rewrite(std::move(leaf));
    const auto having =
        query.having ? std::optional{grouping.rewrite(binder.bind_condition(*query.having, "HAVING"))} : std::nullopt;
    node = grouping.finish(std::move(node), timing, context_);
    if (having) node = filtered(std::move(node), *having);
    return list;
  }

  LogicalNode distinct(LogicalNode input, const SelectList& list, Span span) const {
    if (list.leaves.size() != leaf_count(list.schema)) {
      throw UserError(ErrorCode::invalid, "with DISTINCT, ORDER BY can use only selected columns", span);
    }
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

  LogicalNode sorted(LogicalNode input, const ast::Query& query, const std::vector<SortKey>& order) const {
    const Span span = !query.order_by.empty() ? query.order_by[0].expr.span
                      : query.limit           ? query.limit->span
                                              : query.span;
    if (context_.mode == QueryMode::continuous) {
      throw unsupported("ORDER BY or LIMIT in a continuous query", span, "sort when you SELECT from the view");
    }
    Sort sort{order, std::nullopt};
    if (query.limit) {
      const auto limit = integer_literal(*query.limit);
      if (!limit) throw UserError(ErrorCode::invalid, "LIMIT must be a whole number", query.limit->span);
      sort.limit = static_cast<size_t>(*limit);
    }
    Shape shape = input.shape;
    if (!order.empty() || !shape.in_arrival_order) {
      // Ties are broken so that a limit keeps the same rows however the work was split.
      for (size_t leaf = 0; !shape.in_arrival_order && leaf < leaf_count(shape.schema); ++leaf)
        sort.keys.push_back({leaf, false, true});
      for (const size_t leaf : shape.full_key()) sort.keys.push_back({leaf, false, true});
      for (LeafTraits& traits : shape.traits) traits.basis = TimeBasis::none;
    }
    shape.retracts = false;
    return stacked(std::move(input), std::move(sort), std::move(shape));
  }

  LogicalNode bind_from(const ast::From& from, Timing timing) const {
    LogicalNode node =
        std::visit(Overloaded{[&](const ast::TableName& table) { return bind_table(table, timing); },
                              [&](const ast::FileName& file) { return scan_stream(noted(stream_for(file, catalog_))); },
                              [&](const ast::QueryPtr& query) { return deeper(named_).bind(*query, timing); }},
                   from.source);
    return from.window ? assign_windows(std::move(node), *from.window, alias_of(from)) : std::move(node);
  }

  LogicalNode assign_windows(LogicalNode input, const ast::WindowFunction& function, const std::string& table) const {
    const auto kind = window_kind_named(function.name.text);
    if (!kind || kind == WindowKind::count) {
      throw UserError(
          ErrorCode::unknown_name, "no table function " + shown(function.name.text), function.name.span,
          suggestion(function.name.text, std::array<std::string, 4>{"TUMBLE", "HOP", "CUMULATE", "SESSION"}));
    }
    const ExpressionBinder binder(builtins(), zone_, {input.shape, table});
    AssignWindows assign{bind_window(*kind, function.name, function.arguments, zone_),
                         bind_window_time(function.time, binder),
                         {},
                         function.name.span};
    check_windows_per_row(assign.window, limits().windows_per_row, function.name.span);
    for (const ast::Expr& key : function.partition_by) {
      if (kind != WindowKind::session) throw UserError(ErrorCode::invalid, "only SESSION takes PARTITION BY", key.span);
      assign.partition_by.push_back(binder.bind_scalar(key));
    }
    Shape shape = input.shape;
    for (const std::string_view name : {"window_start", "window_end", "window_time"}) {
      if (const auto hidden = find_field(shape.schema, name)) {
        shape.shadowed.emplace_back(shape.schema[*hidden], shape.offsets[*hidden]);
        shape.schema.erase(shape.schema.begin() + static_cast<ptrdiff_t>(*hidden));
        shape.offsets.erase(shape.offsets.begin() + static_cast<ptrdiff_t>(*hidden));
      }
    }
    const bool by_event = shape.traits[assign.time].basis == TimeBasis::event;
    add_window_columns(shape, assign.window, input.shape.leaves[assign.time].type,
                       by_event ? TimeBasis::event : TimeBasis::none);
    if (shape.window) shape.window->event_time = assign.time;
    return stacked(std::move(input), std::move(assign), std::move(shape));
  }

  CatalogEntryPtr noted(CatalogEntryPtr entry) const {
    if (&catalog_ == &context_.catalog) context_.reads.push_back(entry);
    return entry;
  }

  LogicalNode scan_stream(const CatalogEntryPtr& entry) const {
    context_.stream = entry;
    return scan(Scan::Source::stream, entry->name, entry->stream()->shape);
  }

  LogicalNode bind_table(const ast::TableName& table, Timing timing) const {
    if (table.has_hint)
      context_.notices.push_back(
          fmt::format("the hint after {} does nothing; OPTIONS are for a file name in FROM", shown(table.name.text)));
    for (const NamedQueries* named = named_; named != nullptr && !table.late; named = named->earlier) {
      if (same_name(named->latest.name.text, table.name.text))
        return deeper(named->earlier).bind(*named->latest.query, timing);
    }
    if (const auto system = find_field(builtins().system_tables, table.name.text)) {
      if (context_.mode == QueryMode::continuous)
        throw unsupported("a continuous query over a system table", table.name.span);
      const Field& found = builtins().system_tables[*system];
      return scan(Scan::Source::system, found.name, numbered_rows(found.type.fields));
    }
    const CatalogEntryPtr entry = noted(catalog_.get(table.name));
    const PhysicalPlan* plan = entry->plan();
    if (table.late) {
      if (plan != nullptr && plan->late) return scan(Scan::Source::late, entry->name, plan->late->shape);
      throw UserError(
          ErrorCode::invalid,
          fmt::format("{} has no late rows: LATE needs a materialized view with an event-time window over a stream",
                      shown(entry->name)),
          table.name.span);
    }
    if (entry->stream() != nullptr) return scan_stream(entry);
    if (entry->view() == nullptr)
      throw UserError(ErrorCode::invalid, shown(entry->name) + " is a sink, which cannot be read", table.name.span);
    if (plan == nullptr || (plan->output.in_arrival_order && context_.sees_through_views)) {
      return expand(*entry, table.name, plan == nullptr ? timing : Timing{});
    }
    return scan(Scan::Source::view, entry->name, as_read(plan->output));
  }

  /// A query that ends sees a view as a table: rows that no longer change, and no clock.
  Shape as_read(Shape shape) const {
    if (context_.mode == QueryMode::continuous) return shape;
    shape.retracts = false;
    for (LeafTraits& traits : shape.traits) traits.basis = TimeBasis::none;
    return shape;
  }

  /// A view sees what it reads as that was when the view was made, so it keeps its columns.
  LogicalNode expand(const CatalogEntry& view, const ast::Name& name, Timing timing) const {
    try {
      return QueryBinder(context_, catalog_.of(view.reads), view.origin.settings().zone, nullptr, depth_ + 1)
          .bind(*view.view()->query, timing);
    } catch (const UserError& error) {
      // Its span is into another script.
      if (error.code() == ErrorCode::limit) throw UserError(error.code(), error.what(), name.span);
      throw UserError(error.code(), fmt::format("in the view {}: {}", shown(name.text), error.what()), name.span);
    }
  }

  QueryContext& context_;
  const Catalog& catalog_;
  TimeZone zone_;
  const NamedQueries* named_;
  size_t depth_;
};

/// Whether a sort or limit stands over rows that can still change.
bool sorts_changes(const LogicalNode& node) {
  if (node.inputs.empty()) return false;
  return (std::holds_alternative<Sort>(node.operation) && node.inputs[0].shape.retracts) ||
         sorts_changes(node.inputs[0]);
}

/// Whether a window stands over a stream's rows that a materialized view has passed on. A view's rows do not carry the
/// watermark that they met in their stream, by which each must be judged.
bool windows_passed_rows(const LogicalNode& node, bool is_below_window = false) {
  if (const auto* scan = std::get_if<Scan>(&node.operation))
    return is_below_window && scan->source == Scan::Source::view && node.shape.in_arrival_order;
  const auto* aggregate = std::get_if<Aggregate>(&node.operation);
  return windows_passed_rows(node.inputs[0], is_below_window || (aggregate != nullptr && aggregate->time));
}

void warn_if_dedup_is_shorter(PhysicalPlan& plan, const std::optional<Deduplication>& dedup) {
  for (const Step& step : plan.steps) {
    const auto* aggregate = std::get_if<Aggregate>(&step.operation);
    if (!dedup || aggregate == nullptr || !aggregate->time) continue;
    const Duration size = aggregate->window.size + std::chrono::days{31 * aggregate->window.months};
    if (aggregate->lateness <= dedup->retention - size) return;
    plan.notices.push_back(fmt::format(
        "this view's window plus lateness outlasts the 'dedup.retention' of {} ({}), so a repeated row may count twice",
        shown(plan.scan.name), to_string(dedup->retention)));
    return;
  }
}

}  // namespace

PhysicalPlan plan_query(const ast::Query& query, const Catalog& catalog, const Settings& settings, QueryMode mode) {
  QueryContext context{catalog, mode};
  const auto bind = [&] {
    context.reads.clear();
    context.notices.clear();
    return QueryBinder(context, catalog, settings.zone, nullptr, 0).bind(query, {});
  };
  LogicalNode root = bind();
  if (sorts_changes(root)) {
    context.mode = QueryMode::one_off;
    root = bind();
  } else if (mode == QueryMode::continuous && windows_passed_rows(root)) {
    context.sees_through_views = true;
    root = bind();
  }
  PhysicalPlan plan = make_physical(std::move(root), mode != QueryMode::one_off, mode == QueryMode::continuous);
  plan.publish_every = context.publish_every;
  plan.reads = std::move(context.reads);
  plan.notices = std::move(context.notices);
  if (mode == QueryMode::continuous && context.stream) warn_if_dedup_is_shorter(plan, context.stream->stream()->dedup);
  return plan;
}

ast::QueryPtr as_query(const ast::TableSource& source) {
  if (const auto* query = std::get_if<ast::QueryPtr>(&source)) return *query;
  auto query = std::make_shared<ast::Query>();
  const auto* file = std::get_if<ast::FileName>(&source);
  query->span = file != nullptr ? file->path.span : std::get<ast::TableName>(source).name.span;
  query->items.push_back({std::nullopt, std::nullopt, true, query->span});
  query->from = ast::From{source, std::nullopt, std::nullopt};
  return query;
}

std::optional<std::pair<Scan, Shape>> find_result(const ast::TableSource& source, const Catalog& catalog) {
  const auto* table = std::get_if<ast::TableName>(&source);
  const CatalogEntryPtr entry = table != nullptr ? catalog.find(table->name.text) : nullptr;
  const PhysicalPlan* plan = entry ? entry->plan() : nullptr;
  if (plan == nullptr) return std::nullopt;
  if (table->late && plan->late) return std::pair{Scan{Scan::Source::late, entry->name}, plan->late->shape};
  if (table->late || entry->view() == nullptr) return std::nullopt;
  return std::pair{Scan{Scan::Source::view, entry->name}, plan->output};
}

}  // namespace weir
