#include "planner/bind/insert_sink.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "parser/value/text.h"
#include "planner/bind/insert_binder.h"
#include "planner/bind/query_binder.h"
#include "planner/shape/keys.h"

namespace weir {
namespace {

using Takes = ConnectorSignature::Takes;

/// A cast hides that a column is a key or a window's bound, so one that would change no value is left out.
bool needs_cast(const SqlType& from, const SqlType& to) {
  if (from.is_integer() && to.is_integer()) return from.kind > to.kind;
  if (from.is(TypeKind::timestamp) && to.is(TypeKind::timestamp)) return from.precision > to.precision;
  return from != to;
}

/// The query with its columns, which are `listed`, put in the table's order, and NULL for the table's others.
ast::QueryPtr in_order_of(const StreamDefinition& table, const ast::TableSource& source,
                          const std::vector<ast::Name>& listed, Span span) {
  auto query = std::make_shared<ast::Query>();
  query->span = span;
  query->from = {source, std::nullopt, std::nullopt, listed};
  const auto null = std::make_shared<const ast::Expr>(ast::Expr{ast::Literal{}, span});
  const std::vector<size_t> fields = target_fields(listed, table);
  for (size_t i = 0, leaf = 0; i < table.positional_fields(); leaf += leaf_count(table.input[i++].type)) {
    const ast::Name name{table.input[i].name, span};
    const bool is_listed = std::ranges::count(fields, i) > 0;
    if (!is_listed && std::ranges::count(table.not_null, leaf) > 0)
      throw UserError(ErrorCode::invalid, fmt::format("the column {} is NOT NULL, but not listed", shown(name.text)),
                      span);
    query->items.push_back(
        {is_listed ? ast::Expr{ast::Reference{{name}}, span} : ast::Expr{ast::Cast{null, table.input[i].type}, span},
         name, false, span});
  }
  return query;
}

/// The query with its columns named and typed as those of the table, by position.
ast::QueryPtr fitted_to(const StreamDefinition& table, const ast::TableSource& source, const Schema& given, Span span) {
  auto query = std::make_shared<ast::Query>();
  query->span = span;
  ast::From& from = query->from.emplace(ast::From{source, std::nullopt, std::nullopt});
  if (const size_t wanted = table.positional_fields(); given.size() != wanted)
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
  std::vector<size_t> key = input_key(table);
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

}  // namespace

std::pair<ast::CreateSink, std::vector<size_t>> spelt_as_sink(ast::CreateSink insert, const Catalog& catalog,
                                                              const Settings& settings) {
  const ast::Name name = std::exchange(insert.table, std::nullopt).value();
  const StreamDefinition& table = *catalog.get(name, ast::ObjectKind::stream)->stream();
  if (!table.is_target) {
    throw UserError(ErrorCode::invalid,
                    fmt::format("this INSERT needs a table with a sink's connector, which {} lacks", shown(table.name)),
                    name.span, "to keep a query's rows in Weir, use CREATE MATERIALIZED VIEW");
  }
  if (!insert.columns.empty()) insert.source = in_order_of(table, insert.source, insert.columns, name.span);
  const Shape rows = plan_query(*as_query(insert.source), catalog, settings, QueryMode::continuous).output;
  insert.source = fitted_to(table, insert.source, rows.schema, name.span);
  const ConnectorSignature& connector = *catalog.builtins().connector(table.connector, ConnectorSignature::Role::sink);
  const bool has_same_leaves = leaf_count(rows.schema) + (table.key.empty() ? 0 : 1) == leaf_count(table.input);
  std::ranges::move(writing_options(table, connector, name.span), std::back_inserter(insert.options));
  return {std::move(insert),
          connector.takes == Takes::upserts && has_same_leaves ? key_for(table, rows) : std::vector<size_t>{}};
}

}  // namespace weir
