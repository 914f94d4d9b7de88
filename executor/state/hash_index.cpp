#include "executor/state/hash_index.h"

#include <memory>
#include <utility>

namespace weir {

void HashIndex::place(Slot slot) {
  size_t at = home(slot.hash);
  if (at + window <= slots_.size())
    at += static_cast<size_t>(std::countr_zero(empty_slots_from(at) | 1U << (window - 1)));
  place_from(at, slot);
}

void HashIndex::add(uint32_t hash, EntryId entry) {
  const size_t most_percent = compact_ ? 85 : 50;
  if (++size_ * 100 > slots_.size() * most_percent) {
    const size_t capacity = 8 + slots_.size() + (compact_ ? slots_.size() / 7 : slots_.size());
    Block other(compact_);
    other.grow(capacity * sizeof(Slot));
    std::swap(block_, other);
    auto* const fresh = reinterpret_cast<Slot*>(block_.data());
    std::uninitialized_value_construct_n(fresh, capacity);
    const std::span<Slot> old = std::exchange(slots_, {fresh, capacity});
    size_t used = 0;
    for (const Slot slot : old) {
      old[used] = slot;
      used += static_cast<size_t>(slot.entry != no_entry);
    }
    // They come nearly in order, and a slot that was only just written is slow to read as part of a window.
    for (const Slot slot : old.first(used)) place_from(home(slot.hash), slot);
  }
  place({entry, hash});
}

void HashIndex::remove(uint32_t hash, EntryId entry) {
  size_t hole = home(hash);
  while (slots_[hole].entry != entry) hole = after(hole);
  // Later slots move up into the hole, unless that would put them before their home.
  for (size_t at = after(hole); slots_[at].entry != no_entry; at = after(at)) {
    const size_t wanted = home(slots_[at].hash);
    const bool stays = hole < at ? hole < wanted && wanted <= at : hole < wanted || wanted <= at;
    if (stays) continue;
    slots_[hole] = slots_[at];
    hole = at;
  }
  slots_[hole] = {};
  --size_;
}

}  // namespace weir
