#include <fmt/core.h>

#include <algorithm>

#include "planner/bind/ddl_binder.h"
#include "planner/bind/insert_sink.h"
#include "planner/bind/query_binder.h"
#include "planner/bind/view_options.h"
#include "planner/shape/keys.h"
#include "planner/shape/nullability.h"
#include "planner/shape/unnamed_keys.h"

namespace weir {
namespace {

using Takes = ConnectorSignature::Takes;

ExistingRows bind_existing_rows(const Options& options, const ConnectorSignature& connector) {
  const std::optional<size_t> choice =
      options.choice(ast::existing_rows_option, std::array<std::string, 2>{"keep", "delete"});
  if (choice == 1 && !connector.holds_rows) {
    throw options.error(ast::existing_rows_option,
                        fmt::format("a '{}' sink cannot delete the rows that are already there", connector.name));
  }
  return !choice ? ExistingRows::unsaid : choice == 0 ? ExistingRows::keep : ExistingRows::erase;
}

/// `plan` is that of the sink's view.
void check_can_keep(const SinkDefinition& sink, const PhysicalPlan& plan, const Options& options) {
  const bool has_further_columns =
      sink.feed.source == Scan::Source::view && sink.shape.schema.size() > plan.output.schema.size();
  if (!has_further_columns || !shows_row_numbers(plan)) return;
  throw options.error(
      ast::existing_rows_option,
      "this sink cannot keep existing rows: it tells its rows apart by their numbers in a stream, which "
      "another run uses for other rows. Write 'delete', use another target, or INSERT INTO a table that "
      "has a PRIMARY KEY");
}

std::vector<bool> nullable_columns(const SinkDefinition& sink, const PhysicalPlan& plan) {
  const std::vector<bool> leaves = nullable_leaves(plan, sink.feed.source);
  std::vector<bool> columns;
  columns.reserve(sink.shape.offsets.size());
  for (const size_t leaf : sink.shape.offsets) columns.push_back(leaves[leaf]);
  return columns;
}

/// `table_key` is set for an `INSERT INTO`, and is the key by which that upserts.
SinkDefinition bind_with_key(const ast::CreateSink& create, const std::optional<std::vector<size_t>>& table_key,
                             const Catalog& catalog, const Settings& settings) {
  SinkDefinition sink;
  sink.name = create.name.text;
  sink.options = Options(create.options, create.name.span);
  const ConnectorSignature& connector =
      bind_connector(sink.options, ConnectorSignature::Role::sink, catalog.builtins());
  std::vector<std::string> known = connector.options;
  known.emplace_back("connector");
  known.emplace_back(ast::existing_rows_option);
  const auto result = find_result(create.source, catalog);
  if (!result) std::ranges::copy(view_option_names(), std::back_inserter(known));
  sink.options.check_known(known);
  sink.connector = connector.name;
  sink.takes = connector.takes;
  sink.zone = settings.zone;
  sink.existing_rows = bind_existing_rows(sink.options, connector);

  if (result) {
    std::tie(sink.feed, sink.shape) = *result;
  } else {
    sink.plan = plan_query(*as_query(create.source), catalog, settings, QueryMode::continuous,
                           table_key.value_or(std::vector<size_t>{}));
    bind_view_options(sink.options, settings, *sink.plan);
    sink.feed = {Scan::Source::view, sink.name};
    sink.shape = sink.plan->output;
  }
  const PhysicalPlan& plan = sink.plan ? *sink.plan : *catalog.find(sink.feed.name)->plan();
  // A table that is declared has only its own columns.
  if (sink.takes == Takes::upserts && sink.feed.source == Scan::Source::view && !table_key)
    sink.shape = with_unnamed_key_shown(plan);
  if (sink.takes == Takes::upserts) sink.key = key_columns(sink.shape, create.name);
  if (sink.existing_rows == ExistingRows::keep) check_can_keep(sink, plan, sink.options);
  if (sink.takes == Takes::appends && sink.shape.retracts) {
    throw UserError(ErrorCode::invalid,
                    fmt::format("a '{}' sink only appends, but these rows can change", sink.connector),
                    create.name.span,
                    "give a windowed query EMIT FINAL, or use a sink that upserts, such as 'sqlite' or 'upsert-kafka'");
  }
  sink.time = sink.feed.source == Scan::Source::late ? find_field(sink.shape.leaves, "late_watermark")
                                                     : visible_time(sink.shape);
  sink.may_be_null = nullable_columns(sink, plan);
  return sink;
}

}  // namespace

ExistingRows bind_sink_alteration(const ast::AlterSink& alter, const Catalog& catalog) {
  const CatalogEntryPtr entry = catalog.get(alter.name, ast::ObjectKind::sink);
  const SinkDefinition& sink = *entry->sink();
  for (const auto& [key, value] : alter.options) {
    if (!same_name(key.text, ast::existing_rows_option))
      throw UserError(ErrorCode::invalid, "ALTER SINK sets only 'existing-rows'", key.span,
                      "to change another option, use CREATE OR REPLACE SINK");
  }
  const Options options(alter.options, alter.name.span);
  const ExistingRows choice =
      bind_existing_rows(options, *catalog.builtins().connector(sink.connector, ConnectorSignature::Role::sink));
  const CatalogEntryPtr view = sink.plan ? entry : catalog.find(sink.feed.name);
  if (choice == ExistingRows::keep && view && view->plan() != nullptr) check_can_keep(sink, *view->plan(), options);
  return choice;
}

SinkDefinition bind_sink(const ast::CreateSink& create, const Catalog& catalog, const Definition& origin) {
  const Settings settings = origin.settings();
  if (!create.table) return bind_with_key(create, std::nullopt, catalog, settings);
  auto [spelt, key] = spelt_as_sink(create, catalog, settings);
  // In dialect 1, the query's own key won over a PRIMARY KEY with more columns. Such a sink's table has that key.
  if (origin.dialect == 1 &&
      tells_rows_apart(plan_query(*as_query(spelt.source), catalog, settings, QueryMode::continuous).output, key))
    key.clear();
  SinkDefinition sink = bind_with_key(spelt, key, catalog, settings);
  sink.name = catalog.get(*create.table)->name;
  return sink;
}

}  // namespace weir
