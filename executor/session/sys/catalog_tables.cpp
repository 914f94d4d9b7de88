// The names that SQL can use.

#include "executor/session/sys/system_table.h"
#include "parser/keywords.h"
#include "parser/secrets.h"
#include "planner/bind/expression_binder.h"
#include "planner/bind/query_binder.h"
#include "planner/bind/window_binder.h"

namespace weir::sys {
namespace {

Table objects(const Sources& sources) {
  Table rows;
  for (const CatalogEntryPtr& entry : sources.registry.catalog().entries()) {
    if (entry->is_called()) continue;
    const bool is_materialized = entry->view() != nullptr && entry->plan() != nullptr;
    const bool reads = entry->stream() == nullptr && !entry->reads.empty();
    const std::string connector = entry->stream() != nullptr ? entry->stream()->connector
                                  : entry->sink() != nullptr ? entry->sink()->connector
                                                             : "";
    rows.push_back({entry->name, std::string(is_materialized ? "materialized view" : to_string(entry->kind())),
                    reads ? Value{entry->reads[0]->name} : Value{}, connector.empty() ? Value{} : connector,
                    fmt::format("{:016x}", hash_bytes(without_secrets(entry->origin.sql)))});
  }
  return rows;
}

Table columns(const Sources& sources) {
  Table rows;
  const auto add = [&rows](const std::string& object, const Schema& schema) {
    for (const Field& column : schema) rows.push_back({object, column.name, to_string(column.type)});
  };
  const Catalog& catalog = sources.registry.catalog();
  for (const CatalogEntryPtr& entry : catalog.entries()) add(entry->name, schema_of(*entry, catalog));
  for (const Field& table : catalog.builtins().system_tables) {
    if (table.name.starts_with("sys.")) add(table.name, table.type.fields);
  }
  return rows;
}

Table words(const Sources& sources) {
  Table rows;
  const std::vector<std::string> keywords = usual_keywords();
  for (const std::string& word : keywords) rows.push_back({word, "keyword"});
  for (const std::string& word : usual_type_names()) rows.push_back({word, "type"});
  for (const std::string& word : window_function_names()) rows.push_back({word, "function"});
  for (const std::string_view word : PositionCall::names) {
    if (find_signature(sources.registry.catalog().builtins().aggregates, word) == nullptr)
      rows.push_back({std::string(word), "function"});
  }
  const auto builtins = sources.registry.catalog().with_own_functions();
  for (const std::vector<Signature>* signatures : {&builtins->functions, &builtins->aggregates}) {
    for (const Signature& signature : *signatures) {
      const std::string& name = signature.name;
      if (!signature.about.empty() && std::ranges::count(keywords, name) == 0) rows.push_back({name, "function"});
    }
  }
  return rows;
}

}  // namespace

Schema schema_of(const CatalogEntry& entry, const Catalog& catalog) {
  if (entry.is_called()) return {};
  if (entry.stream() != nullptr) return entry.stream()->shape.schema;
  if (entry.sink() != nullptr) return entry.sink()->shape.schema;
  if (entry.plan() != nullptr) return entry.plan()->output.schema;
  if (entry.fault) return {};
  return plan_query(*entry.view()->query, catalog.of(entry.reads).in_dialect(entry.origin.dialect),
                    entry.origin.settings(), QueryMode::one_off)
      .output.schema;
}

std::vector<SystemTable> catalog_tables() {
  return {
      {"sys.objects",
       objects,
       {text_column("name"), text_column("kind"), text_column("reads"), text_column("connector"),
        text_column("version")}},
      {"sys.columns", columns, {text_column("object"), text_column("name"), text_column("type")}},
      {"sys.words", words, {text_column("word"), text_column("kind")}},
  };
}

}  // namespace weir::sys
