#pragma once

#include "planner/catalog/catalog.h"
#include "planner/shape/result_layout.h"

namespace weir {

/// A query that reads some columns of the one row with a given key. Such queries are so frequent that they skip
/// planning.
struct KeyRead {
  /// A materialized view or a keyed table.
  CatalogEntryPtr source;
  /// Each leaf of the source's key, in order, with the value that is asked for.
  std::vector<std::pair<size_t, Value>> key{};
  Schema columns{};
  /// The leaves of the source that make up `columns`.
  std::vector<size_t> leaves{};

  /// Returns the layout that planning the query would give.
  ResultLayout layout() const;
};

/// Returns nothing if the query has any other form, or has an error. The caller must then plan it.
std::optional<KeyRead> as_key_read(const ast::Query& query, const Catalog& catalog);

}  // namespace weir
