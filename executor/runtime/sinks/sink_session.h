#pragma once

#include <functional>

#include "executor/runtime/sinks/row_sweep.h"
#include "executor/runtime/sinks/sink_course.h"
#include "executor/runtime/sinks/sink_keys.h"

namespace weir {

/// The parts of the engine that sinks use.
struct SinkServices {
  WorkQueue& apply_thread;
  const Lineage& lineage;
  /// Gives a place for state that is needed only for a while. Any thread may call it.
  std::function<StateHome()> scratch;
  /// Returns once all state is in a checkpoint, if the engine keeps any. Never for the apply thread.
  std::function<void()> checkpoint;
};

/// One connection of a sink to its target. It does what the `SinkCourse` asks for, and then writes changes. For the
/// sink's thread. It cannot be used again after it has thrown.
class SinkSession {
 public:
  /// `sink` must be open. All arguments must outlive the session.
  SinkSession(Sink& sink, const SinkFeed& feed, SinkKeys& keys, const SinkServices& services, SinkSituation situation);

  /// Prepares the target, and has the view fill `queue`, starting with a snapshot. Throws an `Obstacle`, having written
  /// nothing, if the sink may not go on.
  void begin(const std::shared_ptr<ChangeQueue>& queue);

  struct Written {
    /// The position that the target has now.
    SinkPosition position;
    uint64_t rows = 0;
  };
  Written write_snapshot(const Snapshot& snapshot);
  Written write(ChangeSource changes, LogPosition position);

 private:
  SinkPosition position_at(LogPosition position) const;
  void survey();
  void store_protected_rows();
  void rewind_lines();
  void attach(const std::shared_ptr<ChangeQueue>& queue);
  bool may_write(const Batch& batch, Row row);
  Written write(SinkWrite write);

  Sink& sink_;
  const SinkFeed& feed_;
  SinkKeys& keys_;
  const SinkServices& services_;
  SinkSituation situation_;
  SinkCourse course_;
  std::optional<RowSweep> sweep_;
  Instant partial_until_ = start_of_time;
  /// A copy of `SinkKeys::protected_rows`.
  RowTally protected_rows_;
  RowSpeller spell_;
  StoredRow spelt_;
};

}  // namespace weir
