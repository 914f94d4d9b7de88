#include <sstream>

#include "executor/aggregate/accumulators.h"
#include "executor/connector/connectors.h"
#include "executor/expression/functions.h"
#include "executor/session/sys/system_tables.h"
#include "parser/parser.h"
#include "parser/secrets.h"
#include "planner/bind/ddl_binder.h"
#include "planner/bind/insert_binder.h"
#include "planner/bind/query_binder.h"
#include "planner/plan/explain.h"
#include "tests/fuzz/targets.h"
#include "tests/support/temp_folder.h"

namespace weir::fuzz {
namespace {

void plan(const ast::Statement& statement, const std::string& script, Catalog& catalog, Settings& settings) {
  const Definition origin{
      script.substr(statement.span.begin, statement.span.end - statement.span.begin), settings.zone.name(), {}};
  if (const auto* select = std::get_if<ast::Select>(&statement.node)) {
    for (const QueryMode mode : {QueryMode::one_off, QueryMode::changelog, QueryMode::continuous})
      explain(describe_operators(plan_query(*select->query, catalog, settings, mode), 2));
  } else if (const auto* insert = std::get_if<ast::Insert>(&statement.node)) {
    bind_insert(*insert, *catalog.get(insert->stream, ast::ObjectKind::stream)->stream(), catalog.builtins(), settings);
  } else if (const auto* set = std::get_if<ast::Set>(&statement.node); set != nullptr && set->setting) {
    settings.set(*set->setting);
  } else if (std::holds_alternative<ast::AlterStream>(statement.node)) {
    catalog.put(bind_entry(statement, origin, catalog));
  } else if (const ast::Creation* creation = creation_of(statement);
             creation != nullptr && (creation->or_replace || !catalog.find(creation->name.text))) {
    for (const CatalogEntryPtr& entry : bind_creation(statement, origin, catalog)) catalog.put(entry);
  }
}

void run_sql(const std::string& script) try {
  static const Catalog empty(
      {function_signatures(), aggregate_signatures(), connector_signatures(), system_table_schemas()});
  Catalog catalog = empty.under({});
  Settings settings;
  const std::vector<ast::Statement> statements = parse_script(script, {});
  without_secrets(script);
  for (const ast::Statement& statement : statements) {
    try {
      if (statement.file_use.files.empty()) plan(statement, script, catalog, settings);
    } catch (UserError& error) {
      error.locate(script, statement.span);
    }
  }
} catch (UserError& error) {
  error.locate(script);
}

/// Each statement of the test scripts, after the streams and views before it.
std::vector<std::string> sql_seeds() {
  std::vector<std::string> all;
  for (const auto& file : std::filesystem::directory_iterator(WEIR_TESTS_FOLDER "/sql")) {
    if (file.path().extension() != ".sql") continue;
    std::istringstream text(test::read_file(file));
    std::string context;
    std::string statement;
    for (std::string line; std::getline(text, line);) {
      if (!line.starts_with("--")) statement += line + '\n';
      if (!statement.ends_with(";\n")) continue;
      all.push_back(context + statement);
      if (statement.find("CREATE ") != std::string::npos && context.size() < 600) context += statement;
      statement.clear();
    }
  }
  std::ranges::sort(all);
  return all;
}

}  // namespace

Target sql_target() { return {run_sql, sql_seeds}; }

}  // namespace weir::fuzz
