#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "parser/value/text.h"
#include "planner/ddl_binder.h"
#include "planner/query_binder.h"
#include "planner/view_options.h"

namespace weir {
namespace {

/// The visible leaves that hold the window's bounds, and the name of one more that is needed, if any.
std::pair<std::vector<size_t>, std::string> selected_bounds(const Shape& shape, const WindowSpec& spec) {
  const auto selected = [&](WindowRole role) {
    const auto leaf =
        static_cast<size_t>(std::ranges::find(shape.traits, role, &LeafTraits::role) - shape.traits.begin());
    return shape.is_visible(leaf) ? std::optional{leaf} : std::nullopt;
  };
  const auto start = selected(WindowRole::start);
  const auto end = selected(WindowRole::end) ? selected(WindowRole::end) : selected(WindowRole::time);
  std::vector<size_t> bounds;
  for (const auto& bound : {start, end}) {
    if (bound) bounds.push_back(*bound);
  }
  // Where clocks go forward, two sliding windows can share either bound.
  const bool needs_both =
      spec.kind == WindowKind::hop && spec.follows_local_clock() && spec.slide <= std::chrono::hours{1};
  const bool needs_end = needs_both || spec.kind == WindowKind::session || spec.kind == WindowKind::cumulate;
  if (needs_end && !end) return {bounds, "window_end"};
  return {bounds, bounds.empty() || (needs_both && !start) ? "window_start" : ""};
}

std::vector<size_t> sink_key(const Shape& shape, const ast::Name& sink) {
  std::vector<size_t> key = shape.key;
  std::string missing;
  if (shape.window) {
    const auto [bounds, needed] = selected_bounds(shape, shape.window->spec);
    key.insert(key.begin(), bounds.begin(), bounds.end());
    missing = needed;
  }
  for (const size_t leaf : shape.key) {
    if (!shape.is_visible(leaf)) missing = shape.leaves[leaf].name;
  }
  if (missing.empty()) return key;
  if (!shape.retracts) return {};
  if (missing == "row_number" || missing == "joined_sides" || missing == "branch") {
    throw UserError(ErrorCode::invalid, "the sink's rows can change, but no columns tell them apart", sink.span,
                    "select ROW_NUMBER() and its PARTITION BY columns, or GROUP BY the columns that are their key");
  }
  throw UserError(ErrorCode::invalid,
                  fmt::format("the sink's rows can change, but {} of their key is not selected", shown(missing)),
                  sink.span, fmt::format("add {} to the view's SELECT", missing));
}

std::optional<size_t> visible_time(const Shape& shape) {
  if (!shape.window) return shape.age_leaf();
  const auto [bounds, needed] = selected_bounds(shape, shape.window->spec);
  if (!needed.empty() || (shape.in_arrival_order && shape.traits[bounds.back()].role == WindowRole::start))
    return std::nullopt;
  return bounds.back();
}

/// The query with its columns named and typed as those of the table, by position.
ast::QueryPtr fitted_to(const StreamDefinition& table, const ast::TableSource& source, Span span) {
  auto query = std::make_shared<ast::Query>();
  query->span = span;
  ast::From& from = query->from.emplace(ast::From{source, std::nullopt, std::nullopt});
  for (const Field& column : std::span(table.input).first(positional_fields(table.input))) {
    const ast::Name& name = from.columns.emplace_back(ast::Name{column.name, span});
    const auto value = std::make_shared<const ast::Expr>(ast::Expr{ast::Reference{{name}}, span});
    query->items.push_back(
        {column.type.is(TypeKind::row) ? *value : ast::Expr{ast::Cast{value, column.type}, span}, name, false, span});
  }
  return query;
}

/// `INSERT INTO table query`, as the `CREATE SINK` that it stands for.
ast::CreateSink spelt_as_sink(ast::CreateSink insert, const Catalog& catalog) {
  const ast::Name name = std::exchange(insert.table, std::nullopt).value();
  const StreamDefinition& table = *catalog.get(name, ast::ObjectKind::stream)->stream();
  if (!table.is_target) {
    throw UserError(
        ErrorCode::invalid,
        fmt::format("INSERT with a query needs a table with a sink's connector, which {} lacks", shown(table.name)),
        name.span, "to keep a query's rows in Weir, use CREATE MATERIALIZED VIEW");
  }
  insert.source = fitted_to(table, insert.source, name.span);
  std::vector<std::string> keys =
      catalog.builtins().connector(table.connector, ConnectorSignature::Role::sink)->options;
  keys.emplace_back("connector");
  for (const std::string& key : keys) {
    if (table.options.has(key)) insert.options.push_back({{key, name.span}, {table.options.text(key, ""), name.span}});
  }
  return insert;
}

}  // namespace

SinkDefinition bind_sink(const ast::CreateSink& create, const Catalog& catalog, const Settings& settings) {
  if (create.table) {
    SinkDefinition sink = bind_sink(spelt_as_sink(create, catalog), catalog, settings);
    sink.name = catalog.get(*create.table)->name;
    return sink;
  }
  SinkDefinition sink;
  sink.name = create.name.text;
  sink.options = Options(create.options, create.name.span);
  const ConnectorSignature& connector =
      bind_connector(sink.options, ConnectorSignature::Role::sink, catalog.builtins());
  std::vector<std::string> known = connector.options;
  known.emplace_back("connector");
  const auto result = find_result(create.source, catalog);
  if (!result) std::ranges::copy(view_option_names(), std::back_inserter(known));
  sink.options.check_known(known);
  sink.connector = connector.name;

  if (result) {
    std::tie(sink.feed, sink.shape) = *result;
  } else {
    sink.plan = plan_query(*as_query(create.source), catalog, settings, QueryMode::continuous);
    bind_view_options(sink.options, *sink.plan);
    sink.feed = {Scan::Source::view, sink.name};
    sink.shape = sink.plan->output;
  }
  if (connector.needs_key) sink.key = sink_key(sink.shape, create.name);
  sink.time = sink.feed.source == Scan::Source::late ? find_field(sink.shape.leaves, "late_watermark")
                                                     : visible_time(sink.shape);
  return sink;
}

}  // namespace weir
