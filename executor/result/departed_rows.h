#pragma once

#include <atomic>

#include "executor/result/change_queue.h"
#include "executor/state/state_shard.h"

namespace weir {

/// The position that a sink has made durable. The sink's thread raises it.
using SinkProgress = std::atomic<LogPosition>;

/// Rows that have left a result, erased or expired, but that some sink may not have heard of. For one thread.
class DepartedRows {
 public:
  struct Departure {
    /// Of the row's last change, which for an erased row is that.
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

  explicit DepartedRows(StateShard& state) : rows_(state.declare(layout_)) {}

  /// Rows stay until this sink has come past them, or is gone.
  void keep_for(const std::shared_ptr<const SinkProgress>& sink);

  void add(std::string_view key, std::string_view values, const Departure& departure);
  /// Drops a chunk of the rows that no sink needs, and returns whether there may be more.
  bool drop_some();

  /// A sink that has come this far can catch up from the rows that are here.
  LogPosition complete_from() const { return complete_from_; }
  /// Of the expired rows that are no longer here.
  const ExpiredRows& dropped() const { return dropped_; }
  /// The sinks of `old` must have written all that has expired from it.
  void inherit(const DepartedRows& old) { dropped_ = expired_ = old.expired_; }

  Cursor snapshot();
  void clear() { rows_.clear(); }

  void save(ByteWriter& out) const { out.fixed(complete_from_, expired_, dropped_); }
  void restore(ByteReader& in) { in.fixed_into(complete_from_, expired_, dropped_); }

 private:
  LogPosition slowest_sink() const;
  void note_dropped(const Departure& departure);

  /// The time index holds positions.
  StateLayout layout_{.key_bytes = 28, .timed = true};
  BlobSlot values_ = layout_.add_blob();
  FieldSlot<Departure> departure_ = layout_.add_field<Departure>();
  StateTable& rows_;

  std::vector<std::weak_ptr<const SinkProgress>> sinks_;
  LogPosition complete_from_{};
  ExpiredRows expired_;
  ExpiredRows dropped_;
};

}  // namespace weir
