#include "executor/session/statement.h"

#include <charconv>

#include "parser/ignored_words.h"
#include "parser/value/overloaded.h"
#include "parser/value/text.h"
#include "planner/bind/query_binder.h"
#include "planner/postgres/client_settings.h"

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

void run_show_setting(const StatementContext& context, const ast::Name& name) {
  const std::optional<std::string> value = postgres::find_setting(context.script.settings, name.text);
  if (!value) throw postgres::no_setting(name);
  const std::span<const postgres::ClientSetting> all = postgres::client_settings();
  const auto known = std::ranges::find_if(all, [&name](const auto& each) { return same_name(each.name, name.text); });
  context.reply({{std::string(known != all.end() ? known->name : name.text), {TypeKind::string}}},
                std::array{std::vector<Value>{*value}});
}

}  // namespace

void run_statement(const StatementContext& context) try {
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
                 [&](const ast::Set&) { run_show_settings(context); },
                 [&](const ast::ShowSetting& show) { run_show_setting(context, show.name); },
                 [&](const ast::CopyIn& copy) { run_copy_in(context, copy); },
                 [&](const ast::CopyOut& copy) { run_select(context, {as_query(copy.source)}); },
                 [&](const ast::SetForClient&) {},
                 [&](const ast::Transaction&) {},
                 [&](const ast::Deallocate&) {},
             },
             context.statement.node);
} catch (const ResultUnwanted&) {
  return;
}

void fill_parameters(const ast::Statement& statement, std::span<const ast::Parameter> values) {
  const size_t count = statement.parameters.size();
  if (count > values.size())
    throw UserError(ErrorCode::invalid,
                    fmt::format("the statement has ${}, but was given {}", count, counted(values.size(), "parameter")),
                    statement.span)
        .with_sql_state("42P02");
  for (size_t i = 0; i < count; ++i) *statement.parameters[i] = values[i];
}

std::pair<Catalog, uint64_t> StatementContext::catalog() const {
  const auto [stored, version] = backend.registry.copy_catalog();
  Catalog all = stored.under(script.is_own ? Limits::widest() : backend.options.limits);
  for (const StreamPtr& file : files.streams) all.put(file->rules()->entry);
  return {script.tenant ? all.for_scope(script.tenant->scope) : std::move(all), version};
}

void StatementContext::tell_ignored_words() const {
  // A query that is part of another statement runs with no text.
  if (script.sql.empty()) return;
  const auto [begin, end] = statement.span;
  for (const std::string& notice : ignored_words(std::string_view(script.sql).substr(begin, end - begin)))
    receiver.notice(notice);
}

StreamPtr StatementContext::stream(const std::string& name) const {
  const auto file = std::ranges::find(files.streams, name, &Stream::name);
  return file != files.streams.end() ? *file : backend.registry.named(name).stream;
}

}  // namespace weir
