#pragma once

#include <functional>
#include <map>
#include <vector>

#include "executor/state/store.h"

namespace weir {

/// The puts and erasures of some batches in the order of their keys, with only the last of each key. RocksDB takes
/// those as a file many times faster than one by one.
class SortedWrites {
 public:
  /// The batches must outlive it. Erasures by prefix are left out.
  explicit SortedWrites(std::span<const StoreBatch> batches);

  bool erases_by_prefix() const { return erases_by_prefix_; }
  /// The writes cannot be sorted if one of their prefixes is the start of another.
  bool can_be_sorted() const;
  /// `value` is null for an erasure.
  void for_each(const std::function<void(std::string_view key, const std::string_view* value)>& visit) const;

 private:
  /// Sorting compares the first 12 bytes of keys as numbers, and so seldom reads the keys themselves.
  struct Write {
    uint64_t start;
    const char* key;
    uint32_t more;
    /// Its place among the writes of its prefix, doubled, and one more for an erasure.
    uint32_t turn;

    /// In a batch, a key and a value are each a size and then their bytes.
    static std::string_view text_at(const char* bytes) { return {bytes, load<uint32_t>(bytes - sizeof(uint32_t))}; }
  };
  static std::vector<Write> sorted(std::string_view prefix, std::span<const StoreBatch* const> batches);
  static int compare_keys(const Write& a, const Write& b);

  std::map<std::string_view, std::vector<const StoreBatch*>> by_prefix_;
  bool erases_by_prefix_ = false;
};

}  // namespace weir
