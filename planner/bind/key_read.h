#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

/// A query that takes some columns of the one row that has a given key. Services ask this so often that it gets no
/// plan.
struct KeyRead {
  /// A materialized view or a keyed table.
  CatalogEntryPtr source;
  /// Each leaf of its key, in order, with the value that is asked for.
  std::vector<std::pair<size_t, Value>> key{};
  Schema columns{};
  /// The leaves of the source that make up those columns.
  std::vector<size_t> leaves{};
};

/// Nothing if the query has any other form, or anything wrong with it. It must then be planned.
std::optional<KeyRead> as_key_read(const ast::Query& query, const Catalog& catalog);

}  // namespace weir
