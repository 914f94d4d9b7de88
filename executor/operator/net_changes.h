#pragma once

#include "executor/operator/exchange.h"

namespace weir {

/// The change in the number of copies that a key has of one record. A record is a stored row.
struct NetChange {
  std::string_view key;
  std::string_view record;
  int64_t count = 0;
  Instant time{};
  /// The key's hash, which makes sorting quicker.
  uint32_t hash = 0;
};

inline bool has_same_key(const NetChange& a, const NetChange& b) {
  return a.key.size() == b.key.size() && same_bytes(a.key.data(), b.key.data(), a.key.size());
}

/// Collects the rows of an epoch for a step that keeps each key's rows in order. The changes point into the epoch's
/// input, so they must be taken before the epoch ends.
class NetChanges {
 public:
  /// Takes each row's record from `input.inputs[0]`.
  void add(const KeyedBatch& input, Row begin, Row end) {
    for (Row i = begin; i < end; ++i) {
      const KeyedRow& row = input.rows[i];
      changes_.push_back(
          {input.key(row), input.inputs[0]->values<std::string_view>()[i], input.sign(row), row.time, row.hash});
    }
  }

  void add(const NetChange& change) { changes_.push_back(change); }

  /// Returns the changes grouped by key. Those of one key are sorted by time and then by record. Changes that cancel
  /// each other are left out.
  std::vector<NetChange> take();

 private:
  std::vector<NetChange> changes_;
};

/// Takes the changes of the first key off the front of `changes`, which must not be empty.
inline std::span<const NetChange> take_first_key(std::span<const NetChange>& changes) {
  const auto end =
      std::ranges::find_if(changes, [&](const NetChange& change) { return !has_same_key(change, changes[0]); });
  const std::span<const NetChange> taken(changes.begin(), end);
  changes = changes.subspan(taken.size());
  return taken;
}

}  // namespace weir
