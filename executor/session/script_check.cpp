#include "executor/session/script_check.h"

#include "executor/session/backend.h"
#include "executor/session/read_only.h"
#include "executor/session/session.h"
#include "planner/bind/ddl_binder.h"
#include "planner/bind/insert_binder.h"
#include "planner/bind/query_binder.h"
#include "planner/bind/update_binder.h"

namespace weir {
namespace {

/// Binds statements against a catalog of its own, which follows what they would create and drop.
class Rehearsal {
 public:
  Rehearsal(Catalog catalog, const Script& script)
      : catalog_(std::move(catalog)), script_(script), settings_(script.settings) {}

  /// Returns false if the statements after this one cannot be judged without running it.
  bool take(const ast::Statement& statement) try {
    const auto& node = statement.node;
    const bool defines = !only_gives_rows(statement) && !only_writes_rows(statement) && !is_about_session(statement);
    if (!statement.file_use.files.empty() || !statement.parameters.empty()) return !defines;
    if (const auto* select = std::get_if<ast::Select>(&node)) plan(*select->query);
    if (const auto* set = std::get_if<ast::Set>(&node); set != nullptr && set->setting) settings_.set(*set->setting);
    if (const auto* insert = std::get_if<ast::Insert>(&node))
      bind_insert(*insert, stream(insert->stream), *catalog_.with_own_functions(), settings_);
    if (const auto* update = std::get_if<ast::Update>(&node))
      plan(spell_as_query(*update, stream(update->table)).query);
    if (const auto* drop = std::get_if<ast::Drop>(&node)) return take_drop(*drop);
    return creation_of(statement) != nullptr ? take_creation(statement) : !defines;
  } catch (const UserError& error) {
    if (error.code() == ErrorCode::unknown_name || error.code() == ErrorCode::type_mismatch) throw;
    return false;
  }

 private:
  void plan(const ast::Query& query) const { plan_query(query, catalog_, settings_, QueryMode::one_off); }
  const StreamDefinition& stream(const ast::Name& name) const {
    return *catalog_.get(name, ast::ObjectKind::stream)->stream();
  }

  bool take_drop(const ast::Drop& drop) {
    if (drop.if_exists && !catalog_.find(drop.name.text)) return true;
    const CatalogEntryPtr entry = catalog_.get(drop.name, drop.kind);
    for (const CatalogEntryPtr& dependent : catalog_.dependents(entry->name)) catalog_.remove(dependent);
    catalog_.remove(entry);
    return true;
  }

  bool take_creation(const ast::Statement& statement) {
    const auto* stream = std::get_if<ast::CreateStream>(&statement.node);
    if (catalog_.find(creation_of(statement)->name.text) || (stream != nullptr && stream->columns.empty()) ||
        std::holds_alternative<ast::CreateSink>(statement.node) ||
        std::holds_alternative<ast::CreateTableAs>(statement.node))
      return false;
    const auto [begin, end] = statement.span;
    catalog_.put(bind_entry(statement, {script_.sql.substr(begin, end - begin), settings_.zone.name(), ""}, catalog_));
    return true;
  }

  Catalog catalog_;
  const Script& script_;
  Settings settings_;
};

std::string_view kind_for_clients(const ast::Statement& statement) {
  if (std::holds_alternative<ast::Select>(statement.node)) return "select";
  if (std::holds_alternative<ast::Subscribe>(statement.node)) return "subscribe";
  const auto* set = std::get_if<ast::Set>(&statement.node);
  if (set != nullptr && set->setting) return "set";
  return only_gives_rows(statement) || is_about_session(statement) ? "read" : "write";
}

}  // namespace

std::vector<CheckedStatement> check_script(Backend& backend, const Script& script) try {
  Rehearsal rehearsal(backend.catalog().under(backend.options.limits), script);
  std::vector<CheckedStatement> checked;
  bool can_judge = true;
  for (const ast::Statement& statement : Session(backend, script.settings).parse(script)) {
    can_judge = can_judge && rehearsal.take(statement);
    const auto* stream = std::get_if<ast::CreateStream>(&statement.node);
    checked.push_back({statement.span, kind_for_clients(statement), stream != nullptr ? stream->name.text : ""});
  }
  return checked;
} catch (UserError& error) {
  error.locate(script.sql);
  throw;
}

}  // namespace weir
