#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

/// Each checks a statement in full, and changes nothing. They throw UserErrors with spans.
StreamDefinition bind_stream(const ast::CreateStream& create, const Catalog& catalog, const Settings& settings);
StreamDefinition bind_alteration(const ast::AlterStream& alter, const StreamDefinition& stream, const Catalog& catalog);
SinkDefinition bind_sink(const ast::CreateSink& create, const Catalog& catalog, const Definition& origin);
ExistingRows bind_sink_alteration(const ast::AlterSink& alter, const Catalog& catalog);

/// The entry that a `CREATE` or `ALTER` makes, whatever else has its name.
CatalogEntryPtr bind_entry(const ast::Statement& statement, Definition origin, const Catalog& all);

/// The same for a statement that was accepted before.
CatalogEntryPtr bind_entry(const Definition& origin, const Catalog& catalog);

/// The entries that a `CREATE` adds, each after those that it reads: its own, and if it replaces a view, a new one for
/// everything that reads that.
std::vector<CatalogEntryPtr> bind_creation(const ast::Statement& statement, Definition origin, const Catalog& catalog);

/// The common part of `statement`, if it is a `CREATE`.
const ast::Creation* creation_of(const ast::Statement& statement);

ast::ObjectKind kind_of(const ast::Statement& creation);

/// The connector that `options` name, which must be able to play `role`.
const ConnectorSignature& bind_connector(const Options& options, ConnectorSignature::Role role,
                                         const Builtins& builtins);

}  // namespace weir
