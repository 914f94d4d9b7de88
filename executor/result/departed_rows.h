#pragma once

#include <atomic>

#include "executor/result/change_queue.h"
#include "executor/state/state_shard.h"

namespace weir {

/// Marks the latest rows that have expired from a result.
struct ExpiredRows {
  /// The greatest values of `ResultTable::Options::age_leaf` and `sink_leaf` in those rows.
  Instant time = start_of_time;
  Instant sink_time = start_of_time;
  /// How many rows had that `sink_time`.
  uint64_t ties = 1;

  void add(const ExpiredRows& row) {
    time = std::max(time, row.time);
    ties = row.sink_time > sink_time ? 1 : ties + (row.sink_time == sink_time ? 1 : 0);
    sink_time = std::max(sink_time, row.sink_time);
  }
};

/// The position that a sink has made durable. The sink's thread raises it.
using SinkProgress = std::atomic<LogPosition>;

/// Rows that have left a result, erased or expired, but that some sink may not have heard of. For one thread.
///
/// The latest erased rows stay even when every sink has written them. With those, a sink can bring an older copy of its
/// target up to date, and tell the rows that the view has retracted from rows that are the user's own.
class DepartedRows {
 public:
  struct Departure {
    /// The position of the row's last change. For an erased row, that is the erasure.
    LogPosition changed_at{};
    /// Unset for an erased row.
    ExpiredRows age{};

    bool is_erasure() const { return age.time == start_of_time; }
  };

  struct Stored {
    std::string_view key;
    std::string_view values;
    Departure departure;
  };
  using Cursor = std::function<std::optional<Stored>()>;

  explicit DepartedRows(StateShard& state) : rows_(state.declare(layout_)), written_erasures_(state.declare(layout_)) {}

  /// Keeps departed rows until this sink has written past them, or is gone.
  void keep_for(const std::shared_ptr<const SinkProgress>& sink);

  void add(std::string_view key, std::string_view values, const Departure& departure);
  /// Drops a chunk of the rows that no sink needs, and returns whether there may be more.
  bool drop_some();

  /// A sink that has reached this position can catch up from the rows that are kept here.
  LogPosition complete_from() const { return complete_from_; }
  /// Like `complete_from`, for a sink that needs only the erasures and can do without expired rows.
  LogPosition erasures_complete_from() const { return erasures_complete_from_; }
  /// Marks the latest expired rows that are no longer kept here.
  const ExpiredRows& dropped() const { return dropped_; }
  /// Marks the latest of all rows that have expired.
  const ExpiredRows& expired() const { return expired_; }
  /// Takes over the expiry marks of a replaced result. The sinks of `old` must have written all of its expired rows.
  void inherit(const DepartedRows& old) { dropped_ = expired_ = old.expired_; }

  Cursor snapshot() { return cursor_over(rows_); }
  /// The erased rows that every sink has written. A key may be in `snapshot` too.
  Cursor written_erasures() { return cursor_over(written_erasures_); }
  void clear();

  void save(ByteWriter& out) const { out.fixed(complete_from_, expired_, dropped_, erasures_complete_from_); }
  void restore(ByteReader& in) { in.fixed_into(complete_from_, expired_, dropped_, erasures_complete_from_); }

 private:
  LogPosition slowest_sink() const;
  void put(StateTable& table, std::string_view key, std::string_view values, const Departure& departure);
  void drop(std::string_view key, std::string_view values, const Departure& departure);
  void forget_oldest_erasures();
  Cursor cursor_over(StateTable& table) const;

  /// The tables' time index holds log positions in place of times.
  StateLayout layout_{.key_bytes = 28, .timed = true};
  BlobSlot values_ = layout_.add_blob();
  FieldSlot<Departure> departure_ = layout_.add_field<Departure>();
  StateTable& rows_;
  StateTable& written_erasures_;

  std::vector<std::weak_ptr<const SinkProgress>> sinks_;
  LogPosition complete_from_{};
  LogPosition erasures_complete_from_{};
  ExpiredRows expired_;
  ExpiredRows dropped_;
};

}  // namespace weir
