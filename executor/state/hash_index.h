#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "executor/state/block.h"

namespace weir {

/// An entry's place in its table. It is valid until the entry is erased, and is never stored outside the process.
using EntryId = uint32_t;
inline constexpr EntryId no_entry = UINT32_MAX;

/// Finds entries by hash, with linear probing. It keeps 32 bits of each hash, so growing and erasing read no entry.
class HashIndex {
 public:
  /// A `compact` index is fuller and grows in smaller steps: less memory, longer probes.
  explicit HashIndex(bool compact) : block_(compact), compact_(compact) {}

  size_t size() const { return size_; }
  size_t bytes() const { return slots_.size_bytes(); }

  template <class Matches>
  EntryId find(uint32_t hash, Matches matches) const {
    if (slots_.empty()) return no_entry;
    for (size_t at = home(hash); slots_[at].entry != no_entry; at = after(at)) {
      if (slots_[at].hash == hash && matches(slots_[at].entry)) return slots_[at].entry;
    }
    return no_entry;
  }

  /// The first entry that might have this hash, unchecked: for prefetching.
  EntryId guess(uint32_t hash) const {
    return find(hash, [](EntryId) { return true; });
  }

  void prefetch(uint32_t hash) const { prefetch_memory(slots_.data() + home(hash)); }

  void add(uint32_t hash, EntryId entry);
  void remove(uint32_t hash, EntryId entry);

 private:
  struct Slot {
    uint32_t hash = 0;
    EntryId entry = no_entry;
  };

  size_t home(uint32_t hash) const { return (uint64_t{hash} * slots_.size()) >> 32U; }
  size_t after(size_t at) const { return at + 1 == slots_.size() ? 0 : at + 1; }
  void place(Slot slot);

  Block block_;
  std::span<Slot> slots_;
  size_t size_ = 0;
  bool compact_;
};

}  // namespace weir
