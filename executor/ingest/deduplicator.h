#pragma once

#include "executor/column/row_encoding.h"
#include "executor/state/state_space.h"
#include "planner/catalog/definitions.h"

namespace weir {

/// The deduplication keys of a dense batch. Making them needs no state, so it is done beside decoding.
struct DedupKeys {
  DedupKeys() = default;
  DedupKeys(const Batch& batch, const Deduplication& dedup);

  EncodedRows keys;
  std::vector<uint64_t> hashes;
  /// A row with NULL in its key is always kept.
  std::vector<bool> has_null;
};

/// Remembers keys exactly, each until its own expiry. Time is the watermark, or the clock where there is none.
class Deduplicator {
 public:
  Deduplicator(const StreamDefinition& stream, const StateHome& home);

  /// Whether the row's key is new at `now`. If so, it is remembered for the retention from `since`.
  bool accept(const DedupKeys& keys, Row row, Instant now, Instant since);

  /// Frees expired keys, a few tables at a time. No answer depends on when it is called.
  void sweep(Instant now);

  /// The new retention applies only to the keys that are still to come.
  void set_retention(Duration retention) { retention_ = retention; }

  StateSpace& state() { return state_; }

 private:
  StateTable& table_of(uint64_t hash) const { return *tables_[static_cast<size_t>(key_group_of(hash))]; }

  Duration retention_;
  FieldSlot<Instant> expiry_;
  StateSpace state_;
  std::array<StateTable*, key_group_count> tables_{};
  Instant swept_until_ = start_of_time;
  size_t next_to_sweep_ = 0;
};

}  // namespace weir
