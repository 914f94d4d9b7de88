#include "planner/bind/query_binder.h"

#include <fmt/core.h>

#include "parser/value/interval_text.h"
#include "parser/value/text.h"
#include "planner/bind/function_binder.h"
#include "planner/bind/select_binder.h"
#include "planner/bind/top_n_binder.h"
#include "planner/rewrite/column_pruning.h"
#include "planner/rewrite/join_order.h"
#include "planner/rewrite/shared_subplans.h"
#include "planner/rewrite/top_n_limit.h"
#include "planner/shape/clock_use.h"
#include "planner/shape/late_output.h"

namespace weir {
namespace {

/// Whether a step that can only take final rows stands over some that can still change.
bool needs_final_rows(const LogicalNode& node) {
  return std::holds_alternative<Sort>(node.operation) && node.inputs[0].shape.retracts;
}

bool labels_sessions(const LogicalNode& node) {
  const auto* assign = std::get_if<AssignWindows>(&node.operation);
  return assign != nullptr && assign->window.kind == WindowKind::session;
}

/// Whether a stream's rows come from a materialized view that has passed them on.
bool scans_passed_rows(const LogicalNode& node) {
  const auto* scan = std::get_if<Scan>(&node.operation);
  return scan != nullptr && scan->source == Scan::Source::view && node.shape.can_be_late();
}

/// A view's rows do not carry the watermark that they met in their stream, by which each must be judged.
bool judges_passed_rows(const LogicalNode& node) {
  const auto* aggregate = std::get_if<Aggregate>(&node.operation);
  const bool goes_by_time = (aggregate != nullptr && aggregate->time) || !judged_inputs({}, node).empty();
  return goes_by_time && any_node(node, scans_passed_rows);
}

void warn_if_dedup_is_shorter(PhysicalPlan& plan, const CatalogEntry& stream) {
  const std::optional<Deduplication>& dedup = stream.stream()->dedup;
  for (const Step& step : plan.steps) {
    const auto* aggregate = std::get_if<Aggregate>(&step.operation);
    if (!dedup || aggregate == nullptr || !aggregate->time) continue;
    const Duration size = aggregate->window.size + std::chrono::days{31 * aggregate->window.months};
    if (aggregate->lateness <= dedup->retention - size) return;
    plan.notices.push_back(fmt::format(
        "this view's window plus lateness outlasts the 'dedup.retention' of {} ({}), so a repeated row may count twice",
        shown(stream.name), to_string(dedup->retention)));
    return;
  }
}

constexpr const char* subquery_notice =
    "this query keeps all rows that a subquery or a join is applied to, since their outcome can still change";

void check_continuous(PhysicalPlan& plan, const QueryContext& context, Span span) {
  for (const CatalogEntryPtr& stream : context.streams) warn_if_dedup_is_shorter(plan, *stream);
  for (const Step& step : plan.steps) {
    const auto* over = std::get_if<StoredOver>(&step.operation);
    if (over != nullptr && !over->input.expiry)
      plan.notices.emplace_back("this OVER keeps all its rows, since any of them can still change");
    if (std::holds_alternative<Threshold>(step.operation)) plan.notices.emplace_back(subquery_notice);
    const auto* as_of = std::get_if<AsOfJoin>(&step.operation);
    if (as_of != nullptr && !as_of->inputs[0].expiry && !comes_to_an_end(plan))
      plan.notices.emplace_back(
          "this as-of join keeps all rows of both sides; to let it forget, join two streams by times that have "
          "watermarks");
    const auto* join = std::get_if<Join>(&step.operation);
    const auto loses_old_rows = [&plan](size_t source) {
      const auto* filter = source < plan.inputs.size()
                               ? nullptr
                               : std::get_if<ClockFilter>(&plan.steps[source - plan.inputs.size()].operation);
      return filter != nullptr && filter->lets_rows_go();
    };
    if (join != nullptr && join->kind == Join::Kind::regular && !std::ranges::all_of(step.sources, loses_old_rows))
      plan.notices.emplace_back(context.has_subqueries ? subquery_notice
                                                       : "this join keeps all rows of both sides; to let it forget, "
                                                         "equate their windows or bound one event time by "
                                                         "the other");
  }
  const auto is_late = [](const PlanInput& input) { return input.scan.source == Scan::Source::late; };
  if (context.reads_arrival && std::ranges::any_of(plan.inputs, is_late)) throw no_arrival_time(span);
}

/// Sets `order` to that of the result, which has the latest row first.
LogicalNode last_rows(LogicalNode rows, size_t count, std::vector<SortKey>& order) {
  order.clear();
  for (const size_t leaf : rows.shape.input_order()) order.insert(order.end(), {leaf, true, false});
  // No row is late for this.
  if (rows.shape.can_be_late()) rows.shape.lose_watermark();
  return all_columns(first_rows(std::move(rows), {}, {order, count}, QueryMode::continuous), order);
}

void drop_repeats(std::vector<std::string>& notices) {
  std::set<std::string> seen;
  std::erase_if(notices, [&](const std::string& notice) { return !seen.insert(notice).second; });
}

}  // namespace

void QueryContext::count_query(Span span) {
  constexpr size_t most = 10'000;
  if (++queries > most)
    throw UserError(ErrorCode::limit,
                    fmt::format("with its views and WITH entries spelt out, the query has over {} parts", most), span);
}

void QueryContext::count_steps(size_t count, Span span) {
  constexpr size_t most = 100'000;
  copied_steps += count;
  if (copied_steps > most)
    throw UserError(ErrorCode::limit,
                    fmt::format("with its subqueries and grouping sets spelt out, the query has over {} steps", most),
                    span);
}

PhysicalPlan plan_query(const ast::Query& query, const Catalog& catalog, const Settings& settings, QueryMode mode,
                        const std::vector<size_t>& key, size_t tail) {
  std::optional<QueryContext> context;
  bool stores_sessions = false;
  const auto bind = [&](QueryMode as, bool sees_through_views) {
    context.emplace(QueryContext{catalog, as, settings, sees_through_views, stores_sessions});
    context->outermost = &query;
    return QueryBinder(*context, catalog, settings.zone).bind(query, {});
  };
  LogicalNode root = bind(mode, false);
  stores_sessions = any_node(root, labels_sessions);
  if (stores_sessions) root = bind(mode, false);
  if (mode == QueryMode::continuous) check_conditions_on_now(root);
  if (any_node(root, needs_final_rows)) {
    root = bind(QueryMode::one_off, false);
  } else if (mode == QueryMode::continuous &&
             any_node(root, context->reads_arrival ? scans_passed_rows : judges_passed_rows)) {
    root = bind(mode, true);
  }
  if (tail > 0) root = last_rows(std::move(root), tail, context->order);
  prefer_visible_key(root);
  const ResultLayout layout = layout_of(root, context->order);
  if (!key.empty()) root = latest_rows(std::move(root), key, mode);
  if (catalog.builtins().dialect > 1) order_joins(root);
  if (mode == QueryMode::continuous) store_unlimited_numbering(root);
  PhysicalPlan plan = share_subplans(root, mode == QueryMode::continuous);
  prune_columns(plan, mode != QueryMode::one_off);
  plan.publish_every = context->publish_every;
  plan.reads = context->reads;
  plan.notices = context->notices;
  for (const Step& step : plan.steps) note_own_aggregates(step.operation, catalog, plan.reads);
  if (mode == QueryMode::continuous) check_continuous(plan, *context, query.span);
  drop_repeats(plan.notices);
  plan.hides_notices = context->hides_notices;
  if (plan.hides_notices) plan.notices.clear();
  plan.layout = layout;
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
  // A scope's filter is applied where a query binds the name.
  if (plan == nullptr || catalog.scope() != nullptr) return std::nullopt;
  if (table->late && plan->late) return std::pair{Scan{Scan::Source::late, entry->name}, plan->late->shape};
  if (table->late || entry->view() == nullptr) return std::nullopt;
  return std::pair{Scan{Scan::Source::view, entry->name}, plan->output};
}

}  // namespace weir
