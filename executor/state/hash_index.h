#pragma once

#include <algorithm>
#include <bit>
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
    const size_t first = home(hash);
    if (first + window <= slots_.size()) {
      const EntryId guessed = guess(hash);
      if (guessed != no_entry ? matches(guessed) : empty_slots_from(first) != 0) return guessed;
    }
    if (slots_.empty()) return no_entry;
    for (size_t at = first; slots_[at].entry != no_entry; at = after(at)) {
      if (slots_[at].hash == hash && matches(slots_[at].entry)) return slots_[at].entry;
    }
    return no_entry;
  }

  /// Returns an entry with this hash from the first few slots of its probe, or else `no_entry`.
  EntryId guess(uint32_t hash) const {
    const size_t first = home(hash);
    // Of the slots with this hash only the entry is left, so they are less than all others.
    uint64_t least = no_entry;
    if (first + window > slots_.size()) return no_entry;
#pragma GCC unroll 4
    for (size_t i = 0; i < window; ++i)
      least = std::min(least, std::bit_cast<uint64_t>(slots_[first + i]) ^ uint64_t{hash} << 32U);
    return static_cast<EntryId>(least);
  }

  void preload(uint32_t hash) const {
    const size_t first = home(hash);
    if (first + window > slots_.size()) return;
    preload_memory(&slots_[first]);
    preload_memory(&slots_[first + window - 1]);
  }

  void add(uint32_t hash, EntryId entry);
  void remove(uint32_t hash, EntryId entry);

 private:
  struct alignas(uint64_t) Slot {
    EntryId entry = no_entry;
    uint32_t hash = 0;
  };

  /// Where a probe ends cannot be predicted, so this many slots are looked at without a branch.
  static constexpr size_t window = 4;

  /// Returns a bit for each slot of a window.
  unsigned empty_slots_from(size_t first) const {
    unsigned bits = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < window; ++i) bits |= static_cast<unsigned>(slots_[first + i].entry == no_entry) << i;
    return bits;
  }

  size_t home(uint32_t hash) const { return (uint64_t{hash} * slots_.size()) >> 32U; }
  size_t after(size_t at) const { return at + 1 == slots_.size() ? 0 : at + 1; }
  void place(Slot slot);
  void place_from(size_t at, Slot slot) {
    while (slots_[at].entry != no_entry) at = after(at);
    slots_[at] = slot;
  }

  Block block_;
  std::span<Slot> slots_;
  size_t size_ = 0;
  bool compact_;
};

}  // namespace weir
