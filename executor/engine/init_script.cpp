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

bool has_options(const StreamDefinition& stream, const std::vector<ast::Option>& options) {
  return std::ranges::all_of(options, [&](const ast::Option& option) {
    const ast::Option* present = stream.options.find(option.key.text);
    return present != nullptr && present->value.text == option.value.text;
  });
}

}  // namespace

bool InitScript::is_done(const StatementContext& context) {
  const auto find = [&core = context.core](const ast::Name& name) {
    return core.coordinator->call([&] { return core.registry.catalog().find(name.text); });
  };
  if (const auto* insert = std::get_if<ast::Insert>(&context.statement.node))
    return find(insert->stream) && !new_streams_.contains(lower_case(insert->stream.text));
  if (const auto* alter = std::get_if<ast::AlterStream>(&context.statement.node)) {
    const CatalogEntryPtr entry = find(alter->name);
    if (!entry || entry->stream() == nullptr) return false;
    return alter->columns.empty() ? has_options(*entry->stream(), alter->options)
                                  : was_made_by(*entry, context.definition());
  }
  const ast::Creation* creation = creation_of(context.statement);
  if (creation == nullptr) return false;
  const CatalogEntryPtr entry = find(creation->name);
  if (!entry) new_streams_.insert(lower_case(creation->name.text));
  return entry && was_made_by(*entry, context.definition());
}

}  // namespace weir
