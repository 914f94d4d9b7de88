#pragma once

#include "planner/catalog.h"

namespace weir {

/// Each checks a `CREATE` in full, and changes nothing. They throw UserErrors with spans.
StreamDefinition bind_stream(const ast::CreateStream& create, const Catalog& catalog, const Settings& settings);
SinkDefinition bind_sink(const ast::CreateSink& create, const Catalog& catalog, const Settings& settings);

/// The entry that a `CREATE` statement, whose text is `sql`, would add.
CatalogEntry bind_creation(const ast::Statement& statement, std::string sql, const Catalog& catalog,
                           const Settings& settings);

/// The common part of `statement`, if it is a `CREATE`.
const ast::Creation* creation_of(const ast::Statement& statement);

/// The connector that `options` name, which must be able to play `role`.
const ConnectorSignature& bind_connector(const Options& options, ConnectorSignature::Role role,
                                         const Builtins& builtins);

}  // namespace weir
