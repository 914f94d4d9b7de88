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
  /// The time and the record of the last row before that time, or with `or_at`, not after it. They are valid until the
  /// next call.
  std::optional<std::pair<Instant, std::string_view>> last_before(std::string_view key, Instant time, bool or_at);

  void clear() { maps_.clear(); }

 private:
  SortedMaps maps_;
};

}  // namespace weir
