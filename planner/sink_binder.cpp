#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "parser/value/text.h"
#include "planner/ddl_binder.h"
#include "planner/query_binder.h"
#include "planner/view_options.h"

namespace weir {
namespace {

using Takes = ConnectorSignature::Takes;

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

struct ShownKey {
  std::vector<size_t> leaves;
  /// The name of a part that is not selected, if there is one.
  std::string missing;
};

ShownKey shown_key(const Shape& shape) {
  ShownKey key;
  if (shape.window) std::tie(key.leaves, key.missing) = selected_bounds(shape, shape.window->spec);
  for (const size_t leaf : shape.key) {
    key.leaves.push_back(leaf);
    if (!shape.is_visible(leaf)) key.missing = shape.leaves[leaf].name;
  }
  return key;
}

UserError incomplete_key(const Shape& shape, const std::string& missing, Span span) {
  // A branch of a union has a key of its own, whatever is selected.
  if (missing == "row_number" || missing == "joined_sides" || find_field(shape.schema, missing)) {
    return {ErrorCode::invalid, "the sink's rows can change, but no columns tell them apart", span,
            "GROUP BY the columns that are their key, or INSERT INTO a table that has them as its PRIMARY KEY"};
  }
  return {ErrorCode::invalid,
          fmt::format("the sink's rows can change, but {} of their key is not selected", shown(missing)), span,
          fmt::format("add {} to the view's SELECT", missing)};
}

std::optional<size_t> visible_time(const Shape& shape) {
  if (!shape.window) return shape.age_leaf();
  const auto [bounds, needed] = selected_bounds(shape, shape.window->spec);
  if (!needed.empty() || (shape.in_arrival_order && shape.traits[bounds.back()].role == WindowRole::start))
    return std::nullopt;
  return bounds.back();
}

/// A cast hides that a column is a key or a window's bound, so one that would change no value is left out.
bool needs_cast(const SqlType& from, const SqlType& to) {
  if (from.is_integer() && to.is_integer()) return from.kind > to.kind;
  if (from.is(TypeKind::timestamp) && to.is(TypeKind::timestamp)) return from.precision > to.precision;
  return !to.is(TypeKind::row);
}

/// The query with its columns named and typed as those of the table, by position.
ast::QueryPtr fitted_to(const StreamDefinition& table, const ast::TableSource& source, const Schema& given, Span span) {
  auto query = std::make_shared<ast::Query>();
  query->span = span;
  ast::From& from = query->from.emplace(ast::From{source, std::nullopt, std::nullopt});
  if (const size_t wanted = positional_fields(table.input); given.size() != wanted)
    throw UserError(
        ErrorCode::invalid,
        fmt::format("{} has {}, but the query gives {}", shown(table.name), counted(wanted, "column"), given.size()),
        span);
  for (size_t i = 0; i < given.size(); ++i) {
    const Field& column = table.input[i];
    const ast::Name& name = from.columns.emplace_back(ast::Name{column.name, span});
    const auto value = std::make_shared<const ast::Expr>(ast::Expr{ast::Reference{{name}}, span});
    query->items.push_back(
        {needs_cast(given[i].type, column.type) ? ast::Expr{ast::Cast{value, column.type}, span} : *value, name, false,
         span});
  }
  return query;
}

/// The table's `PRIMARY KEY`, or else that of rows which can change, if they show it and have the table's leaves.
std::vector<size_t> key_for(const StreamDefinition& table, const Shape& rows) {
  std::vector<size_t> key;
  for (const size_t leaf : table.key) {
    if (const Expr& source = table.columns[leaf].value(); source.is_column()) key.push_back(source.column);
  }
  if (!key.empty() || !rows.retracts) return key;
  const auto [leaves, missing] = shown_key(rows);
  return missing.empty() ? leaves : key;
}

/// Those of the table's options that say how to write it.
std::vector<ast::Option> writing_options(const StreamDefinition& table, const ConnectorSignature& connector,
                                         Span span) {
  std::vector<ast::Option> options;
  for (const auto& [key, value] : table.options.all()) {
    if (same_name(key.text, "connector") || Options::is_among(key.text, connector.options)) {
      options.push_back({{key.text, span}, {value.text, span}});
    } else if (connector.takes == Takes::appends && Options::is_among(key.text, text_option_names())) {
      throw unsupported(fmt::format("writing a table that has '{}'", key.text), span);
    }
  }
  return options;
}

/// `INSERT INTO table query`, as the `CREATE SINK` that it stands for, and the key that its rows are to have.
std::pair<ast::CreateSink, std::vector<size_t>> spelt_as_sink(ast::CreateSink insert, const Catalog& catalog,
                                                              const Settings& settings) {
  const ast::Name name = std::exchange(insert.table, std::nullopt).value();
  const StreamDefinition& table = *catalog.get(name, ast::ObjectKind::stream)->stream();
  if (!table.is_target) {
    throw UserError(
        ErrorCode::invalid,
        fmt::format("INSERT with a query needs a table with a sink's connector, which {} lacks", shown(table.name)),
        name.span, "to keep a query's rows in Weir, use CREATE MATERIALIZED VIEW");
  }
  const Shape rows = plan_query(*as_query(insert.source), catalog, settings, QueryMode::continuous).output;
  insert.source = fitted_to(table, insert.source, rows.schema, name.span);
  const ConnectorSignature& connector = *catalog.builtins().connector(table.connector, ConnectorSignature::Role::sink);
  const bool has_same_leaves = leaf_count(rows.schema) + (table.key.empty() ? 0 : 1) == leaf_count(table.input);
  std::ranges::move(writing_options(table, connector, name.span), std::back_inserter(insert.options));
  return {std::move(insert),
          connector.takes == Takes::upserts && has_same_leaves ? key_for(table, rows) : std::vector<size_t>{}};
}

SinkDefinition bind_with_key(const ast::CreateSink& create, const std::vector<size_t>& key, const Catalog& catalog,
                             const Settings& settings) {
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
  sink.takes = connector.takes;
  sink.zone = settings.zone;

  if (result) {
    std::tie(sink.feed, sink.shape) = *result;
  } else {
    sink.plan = plan_query(*as_query(create.source), catalog, settings, QueryMode::continuous, key);
    bind_view_options(sink.options, *sink.plan);
    sink.feed = {Scan::Source::view, sink.name};
    sink.shape = sink.plan->output;
  }
  if (sink.takes == Takes::upserts) sink.key = key_columns(sink.shape, create.name);
  if (sink.takes == Takes::appends && sink.shape.retracts) {
    throw UserError(ErrorCode::invalid,
                    fmt::format("a '{}' sink only appends, but these rows can change", sink.connector),
                    create.name.span,
                    "give a windowed query EMIT FINAL, or use a sink that upserts, such as 'sqlite' or 'upsert-kafka'");
  }
  sink.time = sink.feed.source == Scan::Source::late ? find_field(sink.shape.leaves, "late_watermark")
                                                     : visible_time(sink.shape);
  return sink;
}

}  // namespace

std::vector<size_t> key_columns(const Shape& shape, const ast::Name& owner) {
  const auto [leaves, missing] = shown_key(shape);
  if (!missing.empty() && shape.retracts) throw incomplete_key(shape, missing, owner.span);
  if (!missing.empty()) return {};
  std::vector<size_t> columns;
  for (const size_t leaf : leaves) {
    const auto column = static_cast<size_t>(std::ranges::upper_bound(shape.offsets, leaf) - shape.offsets.begin() - 1);
    if (std::ranges::count(columns, column) > 0) continue;
    columns.push_back(column);
    // The first leaf of a ROW says only that it is there.
    for (size_t part = 1; part < leaf_count(shape.schema[column].type); ++part) {
      if (std::ranges::count(leaves, shape.offsets[column] + part) > 0) continue;
      throw UserError(ErrorCode::invalid,
                      fmt::format("part of the key is inside the ROW {}; select it as a column of its own",
                                  shown(shape.schema[column].name)));
    }
  }
  return columns;
}

SinkDefinition bind_sink(const ast::CreateSink& create, const Catalog& catalog, const Settings& settings) {
  if (!create.table) return bind_with_key(create, {}, catalog, settings);
  const auto [spelt, key] = spelt_as_sink(create, catalog, settings);
  SinkDefinition sink = bind_with_key(spelt, key, catalog, settings);
  sink.name = catalog.get(*create.table)->name;
  return sink;
}

}  // namespace weir
