#pragma once

#include "planner/catalog/catalog.h"

namespace weir::postgres {

inline constexpr int64_t catalog_schema_oid = 11;
inline constexpr int64_t public_schema_oid = 2200;

/// A stream or a view, as PostgreSQL's catalogs show it.
struct Relation {
  /// The OID is a hash of the name, so it is the same after a restart.
  int64_t oid = 0;
  CatalogEntryPtr entry;

  /// `r` for a stream or table, `v` for a view and `m` for a materialized one.
  char kind() const { return entry->stream() != nullptr ? 'r' : entry->plan() != nullptr ? 'm' : 'v'; }

  /// The columns of a table's `PRIMARY KEY`. There are none for anything else.
  std::vector<size_t> key() const;
  std::string key_name() const { return entry->name + "_pkey"; }
  int64_t index_oid() const { return oid + 1; }
  int64_t constraint_oid() const { return oid + 2; }
};

/// Returns the streams and views that users have created.
std::vector<Relation> relations_of(const Catalog& catalog);

}  // namespace weir::postgres
