#include <iterator>

#include "executor/session/statement.h"
#include "parser/parser.h"
#include "planner/bind/ddl_binder.h"
#include "planner/catalog/lookup_copies.h"

namespace weir {

namespace {

/// How long a server waits for a sink that is about to go.
constexpr Duration sinks_patience = std::chrono::seconds{10};

Definition with_sql(Definition definition, std::string sql) {
  definition.sql = std::move(sql);
  definition.original_sql.clear();
  return definition;
}

/// Another statement may still be waiting for such a sink, so letting go of it would not be enough to end it.
void stop_sinks(const std::vector<RunningObject>& objects) {
  for (const RunningObject& object : objects) {
    if (object.sink) object.sink->stop();
  }
}

// These need the definitions' mutex.

/// Lets the sinks among these entries write what their views have given so far, unless they are failing or held.
/// Returns a notice for each that has not.
std::vector<std::string> let_sinks_finish(Backend& backend, const std::vector<CatalogEntryPtr>& entries) {
  // With no server, the rows would be lost for good, so it waits for as long as writing them takes.
  const auto deadline =
      std::chrono::steady_clock::now() + (backend.is_durable() ? sinks_patience : std::chrono::days{1});
  std::vector<std::string> notices;
  for (const CatalogEntryPtr& entry : entries) {
    if (!entry || entry->sink() == nullptr) continue;
    const std::shared_ptr<SinkDriver> sink =
        backend.registry.call([&] { return backend.registry.named(entry->name).sink; });
    if (!sink->catches_up_by(deadline))
      notices.push_back(describe(*entry) + " had not written all of its view's rows when it was dropped");
  }
  return notices;
}

/// A view that is lost in one epoch would hold up the `DROP` that is to end it, like every other commit.
void stop_if_holding_commits_up(Backend& backend, const std::vector<CatalogEntryPtr>& doomed,
                                const Cancellation& cancellation) {
  const bool has_sink =
      std::ranges::any_of(doomed, [](const CatalogEntryPtr& entry) { return entry->sink() != nullptr; });
  const auto is_doomed = [&](const CatalogEntry& view) {
    return std::ranges::any_of(doomed, [&](const CatalogEntryPtr& entry) { return same_name(entry->name, view.name); });
  };
  backend.applier.catch_up(has_sink ? sinks_patience : std::chrono::milliseconds{500}, is_doomed,
                           {ErrorCode::cancelled, "it was holding up its DROP"}, cancellation);
}

struct Created {
  std::vector<std::string> notices;
  /// If the statement is about a sink, this waits for it to take its target over, and gives more notices.
  std::function<std::vector<std::string>()> await_sink;
};

Created create(Backend& backend, const ast::Statement& statement, const Definition& definition,
               const Cancellation& cancellation, RunningQuery* running = nullptr) {
  std::optional<CatalogChange> change;
  backend.applier.read(
      [&] { change.emplace(backend.registry, backend.factory, backend.reader, statement, definition); }, cancellation);
  if (running != nullptr) running->set_reads(change->reads());
  change->prepare(backend.followers, cancellation);
  stop_sinks(backend.applier.define(definition, cancellation, &*change));
  return {change->take_notices(), change->start_sinks(cancellation)};
}

void remove_if_unread(Backend& backend, const CatalogEntry& stream) {
  if (!backend.catalog().dependents(stream.name).empty()) return;
  backend.applier.define(with_sql(stream.origin, "DROP STREAM " + quoted_with('`', stream.name)), backend.closing);
}

/// Drops the streams of files that nothing reads any more and the copies of tables that have gone, and starts and ends
/// followers. Gives notices.
std::vector<std::string> tidy_up(Backend& backend) {
  const Catalog before = backend.catalog();
  for (const CatalogEntryPtr& entry : before.entries()) {
    if (stands_for_file(*entry)) remove_if_unread(backend, *entry);
  }
  const Catalog after = backend.catalog();
  for (const CatalogEntryPtr& entry : after.entries()) {
    if (is_abandoned_copy(*entry, after)) remove_if_unread(backend, *entry);
  }
  return backend.followers.update();
}

/// Only binding tells a lookup from a join by event time, which reads the table itself.
void remove_needless_copies(Backend& backend, const Catalog& before) {
  const Catalog after = backend.catalog();
  for (const CatalogEntryPtr& entry : after.entries()) {
    if (entry->stream() != nullptr && entry->stream()->copied_key && entry->origin.author == Definition::Author::weir &&
        !before.find(entry->name))
      remove_if_unread(backend, *entry);
  }
}

/// Sees to it that the log has a version of that table, if it is one to be copied. Gives notices.
std::vector<std::string> copy_table(Backend& backend, const ast::TableSource& source,
                                    const Cancellation& cancellation) {
  const Catalog catalog = backend.catalog();
  const auto* name = std::get_if<ast::TableName>(&source);
  const auto* file = std::get_if<ast::FileName>(&source);
  const CatalogEntryPtr table = name != nullptr   ? catalog.find(name->name.text)
                                : file != nullptr ? stream_for(*file, catalog)
                                                  : nullptr;
  const std::optional<LookupCopy> copy = table ? copy_for(*table, catalog) : std::nullopt;
  if (!copy) return {};
  if (!copy->entry) create(backend, parse_script(copy->definition.sql).at(0), copy->definition, cancellation);
  backend.followers.update();
  const StreamPtr stream = backend.registry.stream({copy_for(*table, backend.catalog()).value().entry->name, {}});
  std::vector<std::string> notices = backend.followers.catch_up(stream->id, forever, cancellation.token());
  cancellation.check();
  const std::optional<std::string> failure = backend.registry.call(
      [&] { return stream->status->counts().rows == 0 ? stream->writer->source_error() : std::nullopt; });
  if (!failure) return notices;
  remove_if_unread(backend, *stream->rules()->entry);
  throw UserError(ErrorCode::io, fmt::format("cannot look up {}: {}", shown(table->name), *failure),
                  name != nullptr ? name->name.span : file->path.span);
}

}  // namespace

Definition StatementContext::definition() const {
  if (!statement.parameters.empty())
    throw unsupported("a parameter in a definition, which is stored as its text,", statement.span,
                      "write the value out");
  return {script.sql.substr(statement.span.begin, statement.span.end - statement.span.begin),
          script.settings.zone.name(),
          backend.options.paths.base,
          script.is_init ? Definition::Author::init_script : Definition::Author::user,
          present_dialect,
          {},
          present_dialect,
          script.settings.state_lifetime};
}

void run_create(const StatementContext& context) {
  Backend& backend = context.backend;
  const ast::Creation& creation = *creation_of(context.statement);
  const Cancellation& cancellation = context.cancellation();
  auto lock = lock_unless_cancelled(backend.definitions_mutex, context.cancellation());
  if (creation.if_not_exists && backend.catalog().find(creation.name.text)) {
    lock.unlock();
    return context.reply();
  }
  std::vector<std::string> notices;
  Created created;
  try {
    for (const ast::FileName& file : context.statement.file_use.files) {
      InferredInput input = infer_file(backend, file, std::nullopt, cancellation);
      const Definition stream = declaration_for(file, input, backend.catalog(), context.definition());
      create(backend, parse_script(stream.sql).at(0), stream, cancellation);
      std::ranges::move(input.notices, std::back_inserter(notices));
    }
    const Catalog before = backend.catalog();
    for (const ast::TableSource& table : context.statement.file_use.looked_up)
      std::ranges::move(copy_table(backend, table, cancellation), std::back_inserter(notices));
    if (creation.or_replace) let_sinks_finish(backend, {backend.catalog().find(creation.name.text)});
    created = create(backend, context.statement, context.definition(), cancellation, &context.running);
    context.running.set_reads({});
    remove_needless_copies(backend, before);
    std::ranges::move(created.notices, std::back_inserter(notices));
  } catch (const UserError&) {
    tidy_up(backend);
    throw;
  }
  tidy_up(backend);
  const StreamPtr stream = backend.catalog().find(creation.name.text)->stream() != nullptr
                               ? backend.registry.stream(creation.name)
                               : nullptr;
  lock.unlock();
  if (created.await_sink) std::ranges::move(std::exchange(created.await_sink, {})(), std::back_inserter(notices));
  // A server's client is not kept waiting for a long backlog. With no server, nothing else would wait for it.
  const Duration patience = backend.is_durable() ? std::chrono::seconds{5} : forever;
  if (stream)
    std::ranges::move(backend.followers.catch_up(stream->id, patience, cancellation.token()),
                      std::back_inserter(notices));
  // With no server, the rest of the script would take a part of the source's rows for all of them.
  if (stream && !backend.is_durable() && stream->writer->is_source_held)
    throw UserError(ErrorCode::invalid, stream->writer->source_error().value_or("the table is held"));
  context.reply(notices);
}

void create_filled(const StatementContext& context, const Definition& definition, const std::function<void()>& fill) {
  Backend& backend = context.backend;
  const ast::Statement statement = parse_script(definition.sql).at(0);
  const auto lock = lock_unless_cancelled(backend.definitions_mutex, context.cancellation());
  create(backend, statement, definition, context.cancellation());
  try {
    fill();
  } catch (const UserError&) {
    remove_if_unread(backend, *backend.catalog().get(creation_of(statement)->name));
    throw;
  }
}

void copy_tables(Backend& backend, std::span<const ast::TableSource> tables, const Cancellation& cancellation) {
  const auto lock = lock_unless_cancelled(backend.definitions_mutex, cancellation);
  try {
    for (const ast::TableSource& table : tables) copy_table(backend, table, cancellation);
  } catch (const UserError&) {
    tidy_up(backend);
    throw;
  }
}

void run_alter(const StatementContext& context) {
  Backend& backend = context.backend;
  auto lock = lock_unless_cancelled(backend.definitions_mutex, context.cancellation());
  const CatalogEntryPtr altered = bind_entry(context.statement, context.definition(), backend.catalog());
  backend.registry.call([&] { backend.factory.make_rules(altered); }, &context.cancellation());
  backend.applier.define(context.definition(), context.cancellation());
  lock.unlock();
  context.reply();
}

void run_alter_sink(const StatementContext& context, const ast::AlterSink& alter) {
  Backend& backend = context.backend;
  auto lock = lock_unless_cancelled(backend.definitions_mutex, context.cancellation());
  bind_sink_alteration(alter, backend.catalog());
  backend.applier.define(context.definition(), context.cancellation());
  const std::shared_ptr<SinkDriver> sink =
      backend.registry.call([&] { return backend.registry.named(alter.name.text).sink; });
  sink->act_on_choice();
  lock.unlock();
  context.reply(await_mandate(*sink, context.cancellation()));
}

void run_drop(const StatementContext& context, const ast::Drop& drop) {
  Backend& backend = context.backend;
  // A CREATE that holds the mutex may be reading what is dropped, or be about to.
  auto lock = lock_unless_cancelled(backend.definitions_mutex, context.cancellation(), [&] {
    for (const CatalogEntryPtr& entry : doomed_by(drop, backend.catalog())) backend.queries.cancel_readers_of(*entry);
  });
  const std::vector<CatalogEntryPtr> doomed = doomed_by(drop, backend.catalog());
  std::vector<std::string> notices;
  if (!doomed.empty()) {
    if (backend.is_durable()) stop_if_holding_commits_up(backend, doomed, context.cancellation());
    backend.spare_room.release_if_short();
    notices = let_sinks_finish(backend, doomed);
    stop_sinks(backend.applier.define(context.definition(), context.cancellation()));
    for (const CatalogEntryPtr& entry : doomed) backend.queries.cancel_readers_of(*entry);
    std::ranges::move(tidy_up(backend), std::back_inserter(notices));
    backend.free_disk_soon();
  }
  lock.unlock();
  context.reply(notices);
}

}  // namespace weir
