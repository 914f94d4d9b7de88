#include "planner/ddl_binder.h"

#include <fmt/core.h>

#include "parser/value/text.h"
#include "planner/query_binder.h"

namespace weir {
namespace {

void check_new_name(const ast::Name& name, const Catalog& catalog) {
  if (const CatalogEntryPtr existing = catalog.find(name.text)) {
    throw UserError(ErrorCode::already_exists,
                    fmt::format("the {} {} already exists", to_string(existing->kind()), shown(existing->name)),
                    name.span, "drop it first, or write IF NOT EXISTS");
  }
  if (name.text.empty() || printable(name.text) != name.text || lower_case(name.text).starts_with("sys.")) {
    throw UserError(ErrorCode::invalid, "a name cannot be empty, hold control characters or start with \"sys.\"",
                    name.span);
  }
}

void bind_view(const ast::CreateView& create, const Catalog& catalog, const Settings& settings, CatalogEntry& entry) {
  if (!create.options.empty())
    throw unsupported("the view option " + shown(create.options[0].key.text), create.options[0].key.span);
  PhysicalPlan plan =
      plan_query(*create.query, catalog, settings, create.materialized ? QueryMode::continuous : QueryMode::one_off);
  entry.reads = plan.reads;
  entry.definition =
      ViewDefinition{create.query, settings, create.materialized ? std::optional{std::move(plan)} : std::nullopt};
}

}  // namespace

const ast::Creation* creation_of(const ast::Statement& statement) {
  return std::visit(
      []<class Node>(const Node& node) -> const ast::Creation* {
        if constexpr (std::is_base_of_v<ast::Creation, Node>) return &node;
        return nullptr;
      },
      statement.node);
}

CatalogEntry bind_creation(const ast::Statement& statement, std::string sql, const Catalog& catalog,
                           const Settings& settings) {
  const ast::Name& name = creation_of(statement)->name;
  check_new_name(name, catalog);
  CatalogEntry entry{name.text, std::move(sql), {}, {}};
  if (const auto* stream = std::get_if<ast::CreateStream>(&statement.node)) {
    entry.definition = bind_stream(*stream, catalog, settings);
  } else if (const auto* view = std::get_if<ast::CreateView>(&statement.node)) {
    bind_view(*view, catalog, settings, entry);
  } else {
    SinkDefinition sink = bind_sink(std::get<ast::CreateSink>(statement.node), catalog, settings);
    entry.reads = sink.plan ? sink.plan->reads : std::vector{sink.feed.name};
    entry.definition = std::move(sink);
  }
  return entry;
}

const ConnectorSignature& bind_connector(const Options& options, ConnectorSignature::Role role,
                                         const Builtins& builtins) {
  const std::string& name = options.required("connector");
  std::vector<std::string> able;
  for (const ConnectorSignature& connector : builtins.connectors) {
    if (connector.role != role) continue;
    if (same_name(connector.name, name)) return connector;
    able.push_back(connector.name);
  }
  throw options.error(
      "connector",
      fmt::format("no connector {} for a {}", shown(name), role == ConnectorSignature::Role::sink ? "sink" : "stream"),
      suggestion(name, able));
}

}  // namespace weir
