#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

/// The `bind_` functions here check a statement in full and change nothing. They throw UserErrors with spans.
StreamDefinition bind_stream(const ast::CreateStream& create, const Catalog& catalog, const Settings& settings);
StreamDefinition bind_alteration(const ast::AlterStream& alter, const StreamDefinition& stream, const Catalog& catalog);
SinkDefinition bind_sink(const ast::CreateSink& create, const Catalog& catalog, const Definition& origin);
ExistingRows bind_sink_alteration(const ast::AlterSink& alter, const Catalog& catalog);

/// Returns the entry that a `CREATE` or `ALTER` makes. It does not check whether the name is taken.
CatalogEntryPtr bind_entry(const ast::Statement& statement, Definition origin, const Catalog& all);

/// Parses and binds a definition that was accepted before.
CatalogEntryPtr bind_entry(const Definition& origin, const Catalog& catalog);

/// Returns the entries that a `CREATE` adds, each after the entries that it reads. The first is the new object. If that
/// replaces another, every object that reads it is bound again and follows.
std::vector<CatalogEntryPtr> bind_creation(const ast::Statement& statement, Definition origin, const Catalog& catalog);

/// Returns the part that all `CREATE` statements share, or null for any other statement.
const ast::Creation* creation_of(const ast::Statement& statement);

ast::ObjectKind kind_of(const ast::Statement& creation);

/// The connector that `options` name, which must be able to play `role`.
const ConnectorSignature& bind_connector(const Options& options, ConnectorSignature::Role role,
                                         const Builtins& builtins);

}  // namespace weir
