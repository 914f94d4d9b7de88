#pragma once

#include <deque>

#include "executor/column/batch.h"
#include "executor/engine/work_queue.h"
#include "executor/storage/rocksdb_store.h"

namespace weir {

struct Core;

struct CheckpointRecord {
  uint64_t id = 0;
  LogPosition position{};
  Instant finished_at;
  Duration duration{};
  /// Of the state that it wrote, before compression.
  uint64_t bytes = 0;
  /// How long the coordinator took for it.
  Duration pause{};
};

/// Takes checkpoints, so that a restart replays only the commits after the last. The coordinator copies out what has
/// changed, between two epochs, and another thread makes that durable while ingest goes on. Thread-safe.
class Checkpointer {
 public:
  explicit Checkpointer(Core& core) : core_(core) {}

  /// For the coordinator of a new core: takes up the catalog and state of the checkpoint that its store starts from.
  void restore(uint64_t id, const std::filesystem::path& folder);

  /// Returns when all that was committed is in a checkpoint. Throws a UserError if that fails. Never on the
  /// coordinator.
  void take();

  /// Logs a failure. Nothing is lost by one, since the log has it all.
  void try_to_take();

  /// Starts one in the background, if the interval has passed.
  void take_if_due();

  /// Waits for the one that is under way, and starts no more in the background.
  void stop() { background_.stop(); }

  /// The latest few of this run.
  std::vector<CheckpointRecord> history() const;

 private:
  /// For the coordinator. Nothing if the last checkpoint has it all.
  std::optional<CheckpointRecord> capture();

  Core& core_;
  std::mutex taking_;
  uint64_t last_id_ = 0;
  LogPosition covered_{};

  mutable std::mutex mutex_;
  std::deque<CheckpointRecord> history_;
  std::optional<Duration> last_start_;
  bool is_under_way_ = false;

  WorkQueue background_{1};
};

}  // namespace weir
