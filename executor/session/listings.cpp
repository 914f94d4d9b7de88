
#include "executor/session/statement.h"
#include "parser/secrets.h"
#include "parser/value/interval_text.h"
#include "planner/bind/query_binder.h"
#include "planner/plan/explain.h"

namespace weir {
namespace {

using Table = std::vector<std::vector<Value>>;

Schema text_columns(std::initializer_list<const char*> names) {
  Schema columns;
  for (const char* name : names) columns.push_back({name, {TypeKind::string}});
  return columns;
}

CatalogEntryPtr entry_named(const ast::TableSource& source, const Catalog& catalog) {
  const auto* table = std::get_if<ast::TableName>(&source);
  return table != nullptr && !table->late ? catalog.find(table->name.text) : nullptr;
}

/// The entry whose query runs under the name, or feeds it. Null if there is none.
CatalogEntryPtr running_entry(const ast::TableSource& source, const Catalog& catalog) {
  CatalogEntryPtr entry = entry_named(source, catalog);
  if (entry && entry->sink() != nullptr) entry = catalog.find(entry->sink()->feed.name);
  return entry && entry->plan() != nullptr ? entry : nullptr;
}

/// The plan that runs under the name, or else that of a `SELECT`.
PhysicalPlan plan_of(const ast::TableSource& source, const Catalog& catalog, const Settings& settings) {
  const CatalogEntryPtr entry = running_entry(source, catalog);
  if (entry && entry->fault) throw cannot_be_used(*entry);
  return entry ? *entry->plan() : plan_query(*as_query(source), catalog, settings, QueryMode::one_off);
}

Analysis analyze(const StatementContext& context, const ast::TableSource& source) {
  Backend& backend = context.backend;
  std::optional<Analysis> running;
  const auto look = [&] {
    const CatalogEntryPtr entry = running_entry(source, backend.registry.catalog());
    if (!entry) return;
    LiveView& view = *backend.registry.named(entry->name).view;
    view.check_running();
    if (entry->fault) throw cannot_be_used(*entry);
    running = {view.plan(), view.work(), view.plan().notices};
  };
  backend.applier.read(look, context.cancellation());
  return running ? std::move(*running) : analyze_select(context, *as_query(source));
}

std::string work_text(const OperatorWork& work) {
  std::string text = fmt::format("rows={}", work.rows_out);
  if (work.time.count() > 0)
    text += fmt::format(" time={:.3f} ms", std::chrono::duration<double, std::milli>(work.time).count());
  if (work.state_bytes > 0) text += fmt::format(" state={} KiB", (work.state_bytes + 1023) / 1024);
  return text;
}

std::string role_of(const Shape& shape, size_t leaf, const StreamDefinition* stream) {
  std::vector<std::string> roles;
  if (stream != nullptr && stream->event_time && stream->event_time->leaf == leaf) {
    roles.push_back("event time, watermark " + to_string(stream->event_time->watermark, shape.leaves));
  }
  if (shape.traits[leaf].basis == TimeBasis::processing) roles.emplace_back("arrival time");
  if (stream != nullptr && stream->dedup && std::ranges::count(stream->dedup->key, leaf) > 0)
    roles.emplace_back("dedup key");
  if (std::ranges::count(stream != nullptr ? stream->key : shape.key, leaf) > 0 ||
      (shape.window && shape.traits[leaf].role != WindowRole::none))
    roles.emplace_back("key");
  return joined(roles, "; ");
}

}  // namespace

void run_explain(const StatementContext& context, const ast::Explain& statement) {
  Backend& backend = context.backend;
  Analysis analysis = statement.analyzes
                          ? analyze(context, statement.source)
                          : Analysis{plan_of(statement.source, context.catalog().first, context.script.settings)};
  if (!statement.analyzes) analysis.notices = analysis.plan.notices;
  std::vector<OperatorText> operators = describe_operators(analysis.plan, backend.query_pool.threads());
  for (size_t i = 0; i < analysis.work.size(); ++i) operators.at(i).notes.push_back(work_text(analysis.work[i]));
  Table rows;
  for (std::string& line : explain(operators)) rows.push_back({std::move(line)});
  context.reply(text_columns({"plan"}), rows, analysis.notices);
}

void run_show(const StatementContext& context, const ast::Show& show) {
  Table rows;
  const Catalog catalog = context.backend.catalog();
  for (const CatalogEntryPtr& entry : catalog.entries()) {
    if (entry->kind() == show.kind) rows.push_back({entry->name});
  }
  std::ranges::sort(rows, {}, [](const std::vector<Value>& row) { return lower_case(std::get<std::string>(row[0])); });
  context.reply(text_columns({"name"}), rows);
}

void run_show_functions(const StatementContext& context) {
  const auto builtins = context.backend.catalog().with_own_functions();
  Table rows;
  for (const auto& [kind, signatures] :
       {std::pair{"scalar", &builtins->functions}, std::pair{"aggregate", &builtins->aggregates}}) {
    for (const Signature& signature : *signatures) {
      const size_t end = signature.about.find(": ");
      if (end != std::string::npos)
        rows.push_back({signature.name, kind, signature.about.substr(0, end), signature.about.substr(end + 2)});
    }
  }
  std::ranges::sort(rows);
  context.reply(text_columns({"name", "kind", "usage", "meaning"}), rows);
}

void run_show_create(const StatementContext& context, const ast::ShowCreate& show) {
  Registry& registry = context.backend.registry;
  const auto [entry, choice] = context.backend.registry.call([&] {
    const RunningObject& object = registry.named(registry.catalog().get(show.name)->name);
    return std::pair{object.entry, object.sink ? object.sink->record().choice : ExistingRows::unsaid};
  });
  std::vector<std::string> statements;
  for (const Definition& statement : entry->statements()) statements.push_back(without_secrets(statement.sql));
  if (entry->sink() != nullptr && choice != entry->sink()->existing_rows) {
    statements.push_back(fmt::format("ALTER SINK {} SET ('{}' = '{}')", quoted_with('`', entry->name),
                                     ast::existing_rows_option, choice == ExistingRows::keep ? "keep" : "delete"));
  }
  context.reply(text_columns({"name", "sql"}), Table{{entry->name, joined(statements, ";\n")}});
}

void run_describe(const StatementContext& context, const ast::Describe& describe) {
  const Catalog catalog = context.catalog().first;
  const CatalogEntryPtr entry = entry_named(describe.source, catalog);
  const Shape shape = [&] {
    if (entry && entry->stream() != nullptr) return entry->stream()->shape;
    if (entry && entry->sink() != nullptr) return entry->sink()->shape;
    if (entry && entry->plan() != nullptr) return entry->plan()->output;
    return plan_of(describe.source, catalog, context.script.settings).output;
  }();
  Table rows;
  for (size_t i = 0; i < shape.schema.size(); ++i) {
    const std::string role = role_of(shape, shape.offsets[i], entry ? entry->stream() : nullptr);
    rows.push_back({shape.schema[i].name, to_string(shape.schema[i].type), role.empty() ? Value{} : role});
  }
  context.reply(text_columns({"name", "type", "role"}), rows);
}

void run_show_settings(const StatementContext& context) {
  Table rows{{std::string(Settings::zone_key), context.script.settings.zone.name()}};
  if (const Duration lifetime = context.script.settings.state_lifetime; lifetime != Duration{})
    rows.push_back({std::string(Settings::lifetime_key), to_string(lifetime)});
  if (!context.script.settings.counts_files) rows.push_back({std::string(Settings::counting_key), "false"});
  context.reply(text_columns({"key", "value"}), rows);
}

}  // namespace weir
