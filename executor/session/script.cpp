#include <charconv>

#include "executor/session/init_script.h"
#include "executor/session/read_only.h"
#include "parser/parser.h"
#include "parser/value/overloaded.h"
#include "planner/bind/ddl_binder.h"
#include "planner/bind/query_binder.h"

namespace weir {
namespace {

void run_checkpoint(const StatementContext& context) {
  if (!context.backend.is_durable())
    return context.reply(std::array<std::string, 1>{"with no data folder, CHECKPOINT does nothing"});
  // What is past its retention is trimmed first, so that its room is given back.
  context.backend.applier.read([] {}, context.cancellation());
  context.backend.checkpointer.take(false, context.cancellation());
  context.reply();
}

void run_savepoint(const StatementContext& context, const ast::Savepoint& savepoint) {
  const auto& [path, span] = savepoint.path;
  if (path.empty()) throw UserError(ErrorCode::invalid, "a savepoint needs the path of a new folder", span);
  const EngineOptions& options = context.backend.options;
  const std::string place = path.find("://") != std::string::npos ? path : options.paths.resolve(path).string();
  context.backend.savepoints.write(*savepoint_place(place, options, context.cancellation().token()),
                                   context.cancellation());
  context.reply();
}

void run_cancel(const StatementContext& context, const ast::Cancel& cancel) {
  const std::string& digits = cancel.id.text;
  uint64_t id = 0;
  const char* const end = std::from_chars(digits.data(), digits.data() + digits.size(), id).ptr;
  if (end != digits.data() + digits.size() || id == context.running.id || !context.backend.queries.cancel(id)) {
    throw UserError(ErrorCode::unknown_name,
                    fmt::format("no statement or subscription with the id {} is running", digits), cancel.id.span,
                    "sys.queries lists them");
  }
  context.reply();
}

void run_set(const StatementContext& context, const ast::Set& set, Settings& settings) {
  if (!set.setting) return run_show_settings(context);
  if (settings.set(*set.setting)) return context.reply();
  context.reply(std::array{shown(set.setting->key.text) + " is a setting of Flink's, and does nothing here"});
}

/// An `INSERT INTO` with a query is a sink, unless its target is a stream of Weir's own.
void tell_insert_from_sink(ast::Statement& statement, const Backend& backend) {
  const auto* sink = std::get_if<ast::CreateSink>(&statement.node);
  if (sink == nullptr || !sink->table || sink->options.at(0).value.text != "keep") return;
  const CatalogEntryPtr target = backend.catalog().find(sink->table->text);
  if (target && target->stream() != nullptr && target->stream()->connector.empty())
    statement.node = ast::InsertQuery{*sink->table, sink->columns, as_query(sink->source)};
}

/// A `SET` changes `settings`.
void run_statement(const StatementContext& context, Settings& settings) try {
  std::visit(Overloaded{
                 [&](const ast::Select& select) { run_select(context, select); },
                 [&](const ast::Creation&) { run_create(context); },
                 [&](const ast::AlterStream&) { run_alter(context); },
                 [&](const ast::AlterSink& alter) { run_alter_sink(context, alter); },
                 [&](const ast::Savepoint& savepoint) { run_savepoint(context, savepoint); },
                 [&](const ast::Drop& drop) { run_drop(context, drop); },
                 [&](const ast::Insert& insert) { run_insert(context, insert); },
                 [&](const ast::InsertQuery& insert) { run_insert_query(context, insert); },
                 [&](const ast::Update& update) { run_update(context, update); },
                 [&](const ast::CreateTableAs& create) { run_create_table_as(context, create); },
                 [&](const ast::CopyTo& copy) { run_copy_to(context, copy); },
                 [&](const ast::CopyFrom& copy) { run_copy_from(context, copy); },
                 [&](const ast::Summarize& summarize) { run_summarize(context, summarize); },
                 [&](const ast::AdvanceWatermark& advance) { run_advance_watermark(context, advance); },
                 [&](const ast::Checkpoint&) { run_checkpoint(context); },
                 [&](const ast::Cancel& cancel) { run_cancel(context, cancel); },
                 [&](const ast::Explain& explain) { run_explain(context, explain); },
                 [&](const ast::Subscribe&) {
                   throw UserError(ErrorCode::unsupported, "SUBSCRIBE in a script is not supported", {},
                                   "use weir shell, weir watch, the console or a WebSocket");
                 },
                 [&](const ast::Show& show) { run_show(context, show); },
                 [&](const ast::ShowFunctions&) { run_show_functions(context); },
                 [&](const ast::ShowCreate& show) { run_show_create(context, show); },
                 [&](const ast::Describe& describe) { run_describe(context, describe); },
                 [&](const ast::Set& set) { run_set(context, set, settings); },
             },
             context.statement.node);
} catch (const ResultUnwanted&) {
  return;
}

}  // namespace

std::pair<Catalog, uint64_t> StatementContext::catalog() const {
  const auto [stored, version] = backend.registry.copy_catalog();
  Catalog all = stored.under(script.is_own ? Limits::widest() : backend.options.limits);
  for (const StreamPtr& file : files.streams) all.put(file->rules()->entry);
  return {std::move(all), version};
}

StreamPtr StatementContext::stream(const std::string& name) const {
  const auto file = std::ranges::find(files.streams, name, &Stream::name);
  return file != files.streams.end() ? *file : backend.registry.named(name).stream;
}

Settings run_script(Backend& backend, Script script, ResultReceiver& receiver) {
  std::optional<Span> place;
  try {
    std::vector<ast::Statement> statements =
        parse_script(script.sql, script.is_own ? Limits::widest() : backend.options.limits);
    if (script.is_read_only) std::ranges::for_each(statements, check_only_reads);
    InitScript init(statements);
    for (ast::Statement& statement : statements) {
      place = statement.span;
      tell_insert_from_sink(statement, backend);
      const std::shared_ptr<RunningQuery> running =
          backend.queries.begin(std::string_view(script.sql).substr(place->begin, place->end - place->begin),
                                backend.clock.wall(), script.cancelled);
      running->cancellation.check();
      if (!receiver.wants_rows() && only_gives_rows(statement)) continue;
      script.settings.now = backend.clock.wall();
      const StatementContext context{
          backend,
          script,
          statement,
          receiver,
          *running,
          script.is_last && &statement == &statements.back(),
          creation_of(statement) != nullptr
              ? NamedFiles{}
              : NamedFiles::for_reading(backend, statement.file_use, script.settings, running->cancellation)};
      if (!script.is_init || !init.takes_care_of(context)) run_statement(context, script.settings);
    }
    if (script.is_init) InitScript::finish(backend);
    return script.settings;
  } catch (UserError& error) {
    error.locate(script.sql, place);
    throw;
  }
}

}  // namespace weir
