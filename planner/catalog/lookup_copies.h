#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/catalog/catalog.h"

// A lookup in an outside table reads a copy: a stream of that table's changes. The log thus has every version that a
// lookup has used. The copy is declared just before the first view or sink that needs it is bound. It has the table's
// columns, followed by one that identifies each row.

namespace weir {

inline constexpr std::string_view reload_option = "lookup.reload-interval";
inline constexpr std::string_view copied_key_option = "lookup.copied-key";

struct LookupCopy {
  /// Null if the copy has not been declared yet.
  CatalogEntryPtr entry;
  Definition definition;
  /// Whether the copy has one row for each value of the table's `PRIMARY KEY`.
  bool has_key = false;
};

/// Returns the copy of `table`, or nothing if `table` is not an outside table that Weir reloads periodically.
std::optional<LookupCopy> copy_for(const CatalogEntry& table, const Catalog& catalog);
/// Whether `sql` is what `copy_for` would write.
bool is_spelt_as_copy(std::string_view sql);
/// Computes `StreamDefinition::copied_key`. Returns nothing unless `stream` is a copy.
std::optional<std::vector<size_t>> copied_key_of(const StreamDefinition& stream, const Options& options);
/// Whether `entry` is a copy that no table in `catalog` uses any more.
bool is_abandoned_copy(const CatalogEntry& entry, const Catalog& catalog);

}  // namespace weir
