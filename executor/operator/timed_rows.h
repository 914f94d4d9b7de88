#pragma once

#include "executor/operator/net_changes.h"
#include "executor/state/sorted_maps.h"

namespace weir {

/// Stores the rows of each key, ordered by time and then by their bytes. Each row has a count of copies, and a note in
/// which the operator can store anything.
class TimedRows {
 public:
  struct Item {
    Instant time;
    std::string_view record;
    int64_t count;
    std::string_view note;
  };
  /// A visitor returns whether to go on. It must not change the stored rows.
  using Visitor = std::function<bool(const Item&)>;
  /// A noter gets a change and the row's present note, and returns the new note. That must stay valid until the noter's
  /// next call.
  using Noter = std::function<std::string_view(const NetChange&, std::string_view note)>;

  TimedRows(StateShard& state, size_t key_bytes) : maps_(state, key_bytes) {}

  /// `changes` must be sorted as the rows are. A change with a count of zero alters only its row's note.
  void change(std::string_view key, std::span<const NetChange> changes, const Noter& noter = {});
  /// Visits the rows whose time is `from` or later, in order.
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
  /// Finds the last row whose time is at most `time`.
  Latest latest_at(std::string_view key, Instant time);

  void clear() { maps_.clear(); }

 private:
  SortedMaps maps_;
};

}  // namespace weir
