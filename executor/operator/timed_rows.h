#pragma once

#include "executor/operator/net_changes.h"
#include "executor/state/sorted_maps.h"

namespace weir {

/// The rows of each key in order of time, and then of their records. Each has a count, and a note for its step's own
/// use.
class TimedRows {
 public:
  struct Item {
    Instant time;
    std::string_view record;
    int64_t count;
    std::string_view note;
  };
  /// Returns whether to go on. It must not change these rows.
  using Visitor = std::function<bool(const Item&)>;
  /// Gets a change and the row's present note, and returns its new one, which must stay valid until it is called again.
  using Noter = std::function<std::string_view(const NetChange&, std::string_view note)>;

  TimedRows(StateShard& state, size_t key_bytes) : maps_(state, key_bytes) {}

  /// `changes` are in order. With a count of zero, one changes only its row's note.
  void change(std::string_view key, std::span<const NetChange> changes, const Noter& noter = {});
  /// Visits the rows from that time on.
  void ascend(std::string_view key, Instant from, const Visitor& visit);
  /// Erases the first rows, for as long as `takes` returns true.
  void erase_while(std::string_view key, const Visitor& takes);
  struct Latest {
    /// The row's record, if there is such a row, and its time. The record is valid until the next call.
    std::optional<std::string_view> record;
    Instant from = start_of_time;
    /// No later row is earlier than this.
    Instant until = end_of_time;
  };
  /// Finds the last row that is not after that time.
  Latest latest_at(std::string_view key, Instant time);

  void clear() { maps_.clear(); }

 private:
  SortedMaps maps_;
};

}  // namespace weir
