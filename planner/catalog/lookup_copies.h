#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/catalog/catalog.h"

// A lookup in an outside table reads a stream of that table's changes, so that the log has every version that a row has
// seen. The stream is declared before the first lasting query that needs it is bound. It has the table's columns, and
// then one that tells its rows apart.

namespace weir {

inline constexpr std::string_view reload_option = "lookup.reload-interval";
inline constexpr std::string_view copied_key_option = "lookup.copied-key";

struct LookupCopy {
  /// Null if the catalog does not have it yet.
  CatalogEntryPtr entry;
  Definition definition;
  /// Whether it has one row for each value of the table's `PRIMARY KEY`.
  bool has_key = false;
};

/// Nothing unless `table` is one that Weir reads again and again.
std::optional<LookupCopy> copy_for(const CatalogEntry& table, const Catalog& catalog);
/// Whether `sql` is what `copy_for` would write.
bool is_spelt_as_copy(std::string_view sql);
/// For `StreamDefinition::copied_key`.
std::optional<std::vector<size_t>> copied_key_of(const StreamDefinition& stream, const Options& options);
/// Whether it is the copy of a table that is no longer declared so.
bool is_abandoned_copy(const CatalogEntry& entry, const Catalog& catalog);

}  // namespace weir
