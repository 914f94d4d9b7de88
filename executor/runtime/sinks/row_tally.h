#pragma once

#include <functional>

#include "executor/connector/sink.h"
#include "executor/state/state_space.h"

namespace weir {

/// Stands for a row's key or values. It is a 128-bit hash, so two different rows never share one in practice.
struct RowDigest {
  static RowDigest of_key(const StoredRow& row);
  static RowDigest of_cells(std::span<const std::optional<std::string>> cells);
  bool operator==(const RowDigest&) const = default;

  uint64_t low = 0;
  uint64_t high = 0;
};

/// Counts rows by their digests. It is state like any other, so it goes to disk when it outgrows memory. For one thread
/// at a time.
class RowTally {
 public:
  /// What is known about the rows of one digest. Each user of a tally says what it keeps in `note`.
  struct Entry {
    int64_t count = 0;
    /// How many of these rows the other side of the comparison has too.
    int64_t matched = 0;
    RowDigest values{};
    int64_t note = 0;
  };
  using Visitor = std::function<void(const RowDigest&, const Entry&)>;
  /// Passes the entries that a tally had at one moment to a visitor. It can be called once, on any thread.
  using Copy = std::function<void(const Visitor&)>;

  explicit RowTally(const StateHome& home) : state_(home, 1), rows_(state_.shard().declare(layout_)) {}

  bool empty() const { return rows_.total_size() == 0; }
  /// Returns an entry with a count of 0 for an unknown digest.
  Entry get(const RowDigest& row);
  void set(const RowDigest& row, const Entry& entry);
  void clear() { rows_.clear(); }
  Copy copy();
  void add_all(const Copy& other);

  StateSpace& state() { return state_; }

 private:
  void spill_now_and_then();

  StateLayout layout_{.key_bytes = sizeof(RowDigest)};
  FieldSlot<Entry> entry_ = layout_.add_field<Entry>();
  StateSpace state_;
  StateTable& rows_;
  size_t uses_ = 0;
};

}  // namespace weir
