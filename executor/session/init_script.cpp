#include "executor/session/init_script.h"

#include "executor/session/writes.h"
#include "parser/parser.h"
#include "parser/value/overloaded.h"
#include "planner/bind/ddl_binder.h"

namespace weir {
namespace {

/// Returns, in lower case, the names that two columns of an object share but for their letter case. The objects are
/// `entry` and those that it reads.
std::set<std::string> twin_names(const CatalogEntry& entry) {
  std::set<std::string> twins;
  const auto note = [&twins](const CatalogEntry& object) {
    if (object.stream() == nullptr && object.plan() == nullptr) return;
    std::set<std::string> names;
    for (const Field& column : (object.stream() != nullptr ? object.stream()->shape : object.plan()->output).schema) {
      if (!names.insert(lower_case(column.name)).second) twins.insert(lower_case(column.name));
    }
  };
  note(entry);
  for (const CatalogEntryPtr& read : entry.reads) note(*read);
  return twins;
}

bool was_made_by(const CatalogEntry& entry, const Definition& definition) {
  const std::set<std::string> twins = twin_names(entry);
  return std::ranges::any_of(entry.statements(), [&](const Definition& earlier) {
    const bool matches_original =
        !earlier.original_sql.empty() && say_the_same(earlier.original_sql, definition.sql, twins);
    // In dialect 1, the lifetime did nothing and was not stored.
    const bool lives_as_long =
        earlier.dialect == 1 || earlier.state_lifetime == definition.state_lifetime || entry.plan() == nullptr;
    return earlier.zone == definition.zone && lives_as_long &&
           (matches_original || say_the_same(earlier.sql, definition.sql, twins));
  });
}

/// A stream that the script has made is new until the script has once run to its end. Meanwhile this offset, which is
/// stored with the rows, counts the script's writes to it that have been done.
constexpr const char* init_offset = "init";
constexpr std::string_view no_longer_new = "done";

/// Returns that count, or nothing if the stream is not new.
std::optional<uint64_t> inserts_done(Backend& backend, Stream& stream) {
  return backend.registry.call([&]() -> std::optional<uint64_t> {
    if (stream.rules()->entry->origin.author != Definition::Author::init_script ||
        !stream.definition().connector.empty())
      return std::nullopt;
    const std::string done = stream.status->offsets()[init_offset];
    return done == no_longer_new ? std::nullopt : std::optional<uint64_t>{std::strtoull(done.c_str(), nullptr, 10)};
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

void InitScript::write_once(const StatementContext& context, const ast::Name& target,
                            const std::function<void(SourceOffsets)>& write) {
  Backend& backend = context.backend;
  const StreamPtr stream = writable_stream(backend, target);
  const uint64_t number = ++inserts_[stream->id];
  const std::optional<uint64_t> done = inserts_done(backend, *stream);
  if (done && number > *done) return write({{init_offset, std::to_string(number)}});
  if (!done && backend.registry.call([&] { return stream->status->counts().rows == 0; }))
    context.reply(std::array{shown(target.text) + " has no rows, but is not new, so an INSERT into it is left out"});
}

/// A run that ended between creating the table and filling it is finished by the next.
bool InitScript::fill_once(const StatementContext& context, const ast::CreateTableAs& create) {
  const ast::Name& name = create.table.name;
  if (const CatalogEntryPtr entry = context.backend.catalog().find(name.text)) {
    if (!was_made_by(*entry, context.definition())) return false;
    write_once(context, name, [&](SourceOffsets offsets) {
      run_insert_query(context, {name, {}, create.query}, std::move(offsets));
    });
    return true;
  }
  run_create_table_as(context, create, {{init_offset, "1"}});
  new_objects_.insert(lower_case(name.text));
  inserts_[writable_stream(context.backend, name)->id] = 1;
  return true;
}

bool InitScript::takes_care_of_write(const StatementContext& context) {
  const auto once = [&]<class Write>(const Write& write, const ast::Name& target, auto run) {
    write_once(context, target, [&](SourceOffsets offsets) { run(context, write, std::move(offsets)); });
    return true;
  };
  return std::visit(
      Overloaded{[&](const ast::Insert& insert) { return once(insert, insert.stream, run_insert); },
                 [&](const ast::InsertQuery& insert) { return once(insert, insert.stream, run_insert_query); },
                 [&](const ast::CopyFrom& copy) { return once(copy, copy.stream, run_copy_from); },
                 [&](const ast::Update& update) { return once(update, update.table, run_update); },
                 [&](const ast::CreateTableAs& create) { return fill_once(context, create); },
                 [](const auto&) { return false; }},
      context.statement.node);
}

void InitScript::finish(Backend& backend) {
  for (const StreamPtr& stream : backend.registry.call([&] { return backend.registry.streams(); })) {
    if (inserts_done(backend, *stream)) commit_offsets(backend, stream, {{init_offset, std::string(no_longer_new)}});
  }
}

/// `'delete'` must not be carried out again at each start.
bool InitScript::is_done(const StatementContext& context, const ast::AlterSink& alter) const {
  const auto overrides_it = [&](const ast::Statement& later) {
    const auto* other = std::get_if<ast::AlterSink>(&later.node);
    return other != nullptr && same_name(other->name.text, alter.name.text);
  };
  Registry& registry = context.backend.registry;
  return context.backend.registry.call([&] {
    const ExistingRows choice = bind_sink_alteration(alter, registry.catalog());
    const bool is_overridden = !new_objects_.contains(lower_case(alter.name.text)) &&
                               std::ranges::any_of(after(context.statement), overrides_it);
    return is_overridden || registry.named(alter.name.text).sink->record().choice == choice;
  });
}

bool InitScript::takes_care_of(const StatementContext& context) {
  Backend& backend = context.backend;
  const ast::Statement& statement = context.statement;
  const auto find = [&backend](const ast::Name& name) { return backend.catalog().find(name.text); };
  const auto old_stream = [&](const ast::Name& name) {
    const CatalogEntryPtr entry = find(name);
    return entry && entry->stream() != nullptr && !new_objects_.contains(lower_case(name.text)) ? entry : nullptr;
  };
  if (takes_care_of_write(context)) return true;
  if (const auto* alter = std::get_if<ast::AlterSink>(&statement.node)) return is_done(context, *alter);
  if (const auto* alter = std::get_if<ast::AlterStream>(&statement.node)) {
    const CatalogEntryPtr entry = old_stream(alter->name);
    if (!entry || !alter->columns.empty()) return entry && was_made_by(*entry, context.definition());
    return std::ranges::all_of(alter->options,
                               [&](const ast::Option& option) { return is_set(statement, *entry->stream(), option); });
  }
  const ast::Creation* creation = creation_of(statement);
  if (creation == nullptr) return false;
  const CatalogEntryPtr entry = find(creation->name);
  if (!entry) new_objects_.insert(lower_case(creation->name.text));
  return entry && (was_made_by(*entry, context.definition()) || is_replaced_later(statement, entry->name));
}

}  // namespace weir
