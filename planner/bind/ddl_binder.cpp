#include "planner/bind/ddl_binder.h"

#include <fmt/core.h>

#include "parser/parser.h"
#include "parser/value/text.h"
#include "planner/bind/function_binder.h"
#include "planner/bind/query_binder.h"
#include "planner/bind/view_options.h"

namespace weir {
namespace {

void check_name(const ast::Statement& statement, const Catalog& catalog) {
  const ast::Creation& creation = *creation_of(statement);
  const auto& [name, span] = creation.name;
  if (const CatalogEntryPtr existing = catalog.find(name)) {
    if (const auto* sink = std::get_if<ast::CreateSink>(&statement.node); sink != nullptr && sink->table) {
      throw UserError(ErrorCode::already_exists,
                      fmt::format("{} already writes {}", describe(*existing), shown(sink->table->text)), span,
                      fmt::format("run DROP SINK {} first, or write one query with UNION ALL", existing->name));
    }
    const bool is_replaceable = existing->kind() == kind_of(statement) && existing->stream() == nullptr;
    if (creation.or_replace && is_replaceable) return;
    if (creation.or_replace && existing->kind() == kind_of(statement))
      throw unsupported("OR REPLACE of a stream or a table", span, "change it with ALTER STREAM, or drop it first");
    throw UserError(ErrorCode::already_exists, describe(*existing) + " already exists", span,
                    is_replaceable                           ? "write OR REPLACE to change it, or IF NOT EXISTS"
                    : existing->kind() == kind_of(statement) ? "change it with ALTER STREAM, or drop it first"
                                                             : "drop it first, or choose another name");
  }
  if (name.empty() || printable(name) != name || lower_case(name).starts_with("sys."))
    throw UserError(ErrorCode::invalid, "a name cannot be empty, hold control characters or start with \"sys.\"", span);
}

void bind_view(const ast::CreateView& create, const Catalog& catalog, CatalogEntry& entry) {
  const Options options(create.options, create.name.span);
  options.check_known(view_option_names());
  for (const ast::Option& option : create.options) {
    if (!create.materialized && !same_name(option.key.text, discard_history_option))
      throw UserError(ErrorCode::invalid, "only a MATERIALIZED view takes " + shown(option.key.text), option.key.span);
  }
  PhysicalPlan plan = plan_query(*create.query, catalog, entry.origin.settings(),
                                 create.materialized ? QueryMode::continuous : QueryMode::one_off);
  bind_view_options(options, create.materialized ? entry.origin.settings() : Settings{}, plan);
  entry.reads = plan.reads;
  entry.definition = ViewDefinition{create.query, create.materialized ? std::optional{std::move(plan)} : std::nullopt};
}

/// Binds `entry` again, with what it reads taken from `successors` where they have it.
CatalogEntryPtr moved_over(const CatalogEntry& entry, const Catalog& successors, Span replacement) try {
  std::vector<CatalogEntryPtr> reads = entry.reads;
  for (CatalogEntryPtr& read : reads) {
    if (CatalogEntryPtr successor = successors.find(read->name)) read = std::move(successor);
  }
  return bind_entry(entry.origin, successors.of(std::move(reads)));
} catch (const UserError& error) {
  // Its span is into another script.
  throw UserError(error.code(), fmt::format("{} could not read the new one: {}", describe(entry), error.what()),
                  replacement, "replace or drop that first");
}

/// In dialect 1, a keyed table that names no retention keeps all its versions, and a stored one goes on doing so.
void keep_stored_retention(CatalogEntry& entry) {
  auto& stream = std::get<StreamDefinition>(entry.definition);
  if (!stream.key.empty() && !stream.options.has("retention") && entry.statements().front().dialect == 1)
    stream.retention = forever;
}

}  // namespace

ast::ObjectKind kind_of(const ast::Statement& creation) {
  if (std::holds_alternative<ast::CreateStream>(creation.node)) return ast::ObjectKind::stream;
  if (std::holds_alternative<ast::CreateAggregate>(creation.node)) return ast::ObjectKind::aggregate;
  if (std::holds_alternative<ast::CreateFunction>(creation.node)) return ast::ObjectKind::function;
  return std::holds_alternative<ast::CreateView>(creation.node) ? ast::ObjectKind::view : ast::ObjectKind::sink;
}

const ast::Creation* creation_of(const ast::Statement& statement) {
  return std::visit(
      []<class Node>(const Node& node) -> const ast::Creation* {
        if constexpr (std::is_base_of_v<ast::Creation, Node>) return &node;
        return nullptr;
      },
      statement.node);
}

CatalogEntryPtr bind_entry(const ast::Statement& statement, Definition origin, const Catalog& all) {
  const Catalog catalog = all.in_dialect(origin.dialect);
  const auto entry = std::make_shared<CatalogEntry>();
  entry->origin = std::move(origin);
  if (const auto* alter = std::get_if<ast::AlterStream>(&statement.node)) {
    const CatalogEntryPtr& before = entry->reads.emplace_back(catalog.get(alter->name, ast::ObjectKind::stream));
    entry->name = before->name;
    entry->origin.folder = before->origin.folder;
    entry->origin.author = before->origin.author;
    entry->definition =
        bind_alteration(*alter, *before->stream(), all.in_dialect(before->statements().front().dialect));
    keep_stored_retention(*entry);
    return entry;
  }
  entry->name = creation_of(statement)->name.text;
  if (const auto* stream = std::get_if<ast::CreateStream>(&statement.node)) {
    entry->definition = bind_stream(*stream, catalog, entry->origin.settings());
    keep_stored_retention(*entry);
  } else if (const auto* view = std::get_if<ast::CreateView>(&statement.node)) {
    bind_view(*view, catalog, *entry);
  } else if (const auto* aggregate = std::get_if<ast::CreateAggregate>(&statement.node)) {
    entry->definition = bind_user_aggregate(*aggregate, catalog, entry->origin.settings().zone);
  } else if (const auto* function = std::get_if<ast::CreateFunction>(&statement.node)) {
    entry->definition = bind_user_function(*function, catalog, entry->origin.settings(), entry->reads);
  } else {
    const auto& create = std::get<ast::CreateSink>(statement.node);
    SinkDefinition sink = bind_sink(create, catalog, entry->origin);
    entry->reads = sink.plan ? sink.plan->reads : std::vector{catalog.find(sink.feed.name)};
    if (create.table) entry->origin.folder = entry->reads.emplace_back(catalog.get(*create.table))->origin.folder;
    entry->definition = std::move(sink);
  }
  return entry;
}

CatalogEntryPtr bind_entry(const Definition& origin, const Catalog& catalog) {
  return bind_entry(parse_script(origin.sql).at(0), origin, catalog);
}

std::vector<CatalogEntryPtr> bind_creation(const ast::Statement& statement, Definition origin, const Catalog& catalog) {
  check_name(statement, catalog);
  const ast::Name& name = creation_of(statement)->name;
  Catalog added = catalog.of({bind_entry(statement, std::move(origin), catalog)});
  if (const CatalogEntryPtr old = catalog.find(name.text)) {
    if (leads_to(added.entries()[0]->reads, name.text))
      throw UserError(ErrorCode::invalid, describe(*old) + " would read itself", name.span);
    for (const CatalogEntryPtr& dependent : catalog.dependents(old->name))
      added.put(moved_over(*dependent, added, name.span));
  }
  return added.entries();
}

const ConnectorSignature& bind_connector(const Options& options, ConnectorSignature::Role role,
                                         const Builtins& builtins) {
  const std::string& name = options.required("connector");
  if (const ConnectorSignature* found = builtins.connector(name, role)) return *found;
  std::vector<std::string> able;
  for (const ConnectorSignature& connector : builtins.connectors) {
    if (connector.role == role) able.push_back(connector.name);
  }
  throw options.error(
      "connector",
      fmt::format("no connector {} for a {}", shown(name), role == ConnectorSignature::Role::sink ? "sink" : "stream"),
      suggestion(name, able));
}

}  // namespace weir
