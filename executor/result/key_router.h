#pragma once

#include <unordered_map>

#include "executor/column/row_encoding.h"

namespace weir {

/// Routes a result's changed rows by the values of some leaves, to readers that each want only certain values. A change
/// does work only for the readers that want it. For one thread.
template <class Reader>
class KeyRouter {
 public:
  /// `key` is encoded as `keys_within` gives it.
  void add(const std::string& key, Reader reader) { routes_[key].readers.push_back(std::move(reader)); }

  /// Calls `deliver` for each reader that has rows in `batch`, with a copy of only those.
  template <class Deliver>
  void route(const Batch& batch, std::span<const size_t> leaves, Deliver deliver) {
    const EncodedRows keys(columns_at(batch, leaves), batch.rows(), Encoding::key);
    std::vector<Route*> used;
    for (size_t i = 0; const Row row : batch.rows()) {
      const auto found = routes_.find(keys[i++]);
      if (found == routes_.end()) continue;
      if (found->second.rows.empty()) used.push_back(&found->second);
      found->second.rows.push_back(row);
    }
    for (Route* route : used) {
      const Batch rows = repeated_rows(batch, std::exchange(route->rows, {}));
      for (const Reader& reader : route->readers) deliver(reader, rows);
    }
  }

 private:
  struct Route {
    std::vector<Reader> readers;
    /// Empty between batches.
    std::vector<Row> rows;
  };
  struct KeyHash {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
    size_t operator()(std::string_view key) const { return hash_bytes(key); }
  };

  std::unordered_map<std::string, Route, KeyHash, std::equal_to<>> routes_;
};

}  // namespace weir
