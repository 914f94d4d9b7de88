#include "executor/engine/init_script.h"

#include "parser/parser.h"
#include "parser/value/text.h"
#include "planner/ddl_binder.h"

namespace weir {
namespace {

bool was_made_by(const CatalogEntry& entry, const Definition& definition) {
  return std::ranges::any_of(entry.statements(), [&](const Definition& earlier) {
    return earlier.zone == definition.zone && say_the_same(earlier.sql, definition.sql);
  });
}

}  // namespace

/// Setting an option only to set it again further on could trim rows or forget keys meanwhile.
bool InitScript::is_set(const ast::Statement& statement, const StreamDefinition& stream,
                        const ast::Option& option) const {
  const ast::Option* present = stream.options.find(option.key.text);
  return (present != nullptr && present->value.text == option.value.text) ||
         std::ranges::any_of(after(statement), [&](const ast::Statement& later) {
           const auto* alter = std::get_if<ast::AlterStream>(&later.node);
           return alter != nullptr && same_name(alter->name.text, stream.name) &&
                  Options(alter->options, {}).has(option.key.text);
         });
}

bool InitScript::is_replaced_later(const ast::Statement& statement, const std::string& name) const {
  return std::ranges::any_of(after(statement), [&](const ast::Statement& later) {
    const ast::Creation* creation = creation_of(later);
    return creation != nullptr && creation->or_replace && same_name(creation->name.text, name);
  });
}

bool InitScript::is_done(const StatementContext& context) {
  Core& core = context.core;
  const ast::Statement& statement = context.statement;
  const auto find = [&core](const ast::Name& name) {
    return core.coordinator->call([&] { return core.registry.catalog().find(name.text); });
  };
  const auto old_stream = [&](const ast::Name& name) {
    const CatalogEntryPtr entry = find(name);
    return entry && entry->stream() != nullptr && !new_streams_.contains(lower_case(name.text)) ? entry : nullptr;
  };
  if (const auto* insert = std::get_if<ast::Insert>(&statement.node)) {
    if (!old_stream(insert->stream)) return false;
    if (core.coordinator->call([&] { return core.registry.stream(insert->stream)->status.counts().rows == 0; }))
      context.reply(
          std::array{shown(insert->stream.text) + " has no rows, but is not new, so an INSERT into it is left out"});
    return true;
  }
  if (const auto* alter = std::get_if<ast::AlterStream>(&statement.node)) {
    const CatalogEntryPtr entry = old_stream(alter->name);
    if (!entry || !alter->columns.empty()) return entry && was_made_by(*entry, context.definition());
    return std::ranges::all_of(alter->options,
                               [&](const ast::Option& option) { return is_set(statement, *entry->stream(), option); });
  }
  const ast::Creation* creation = creation_of(statement);
  if (creation == nullptr) return false;
  const CatalogEntryPtr entry = find(creation->name);
  if (!entry) new_streams_.insert(lower_case(creation->name.text));
  return entry && (was_made_by(*entry, context.definition()) || is_replaced_later(statement, entry->name));
}

}  // namespace weir
