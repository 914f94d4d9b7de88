#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "executor/recovery/state_cutter.h"
#include "executor/runtime/stream_reader.h"
#include "executor/storage/rocksdb_store.h"

namespace weir {

struct CheckpointRecord {
  uint64_t id = 0;
  LogPosition position{};
  Instant finished_at;
  Duration duration{};
  /// The size of the state that was written, before compression.
  uint64_t bytes = 0;
  /// How long the checkpoint held up the apply thread.
  Duration pause{};
};

/// Takes checkpoints, so that a restart replays only the commits after the last. Thread-safe.
class Checkpointer {
 public:
  Checkpointer(StateCutter& cutter, Registry& registry, Log& log, StateStore& state, const Clock& clock)
      : cutter_(cutter), registry_(registry), log_(log), state_(state), clock_(clock) {}

  /// Makes a store that holds a savepoint's state into the first checkpoint of the log named `history`.
  static void persist_first(Store& store, std::string_view history, uint32_t version, std::string_view registry);

  /// Restores the catalog and state of the checkpoint that the store was opened from. Call it in a pause of a new
  /// engine. Returns messages about any upgrade, for the server's log. Throws `DamagedRecord` or a UserError.
  std::vector<std::string> restore(const StoredCheckpoint& checkpoint, ObjectFactory& factory, StreamReader& reader);
  /// Whether `restore` had to upgrade the last checkpoint. The next checkpoint is then verified before it replaces that
  /// one.
  bool has_upgrade_to_store() const { return has_upgrade_to_store_; }

  /// Returns when every commit is in a checkpoint, and the disk space that is no longer needed has been freed. Unless
  /// `forced` is set, it writes nothing if nothing has changed since the last checkpoint. Throws a UserError if it
  /// fails. Never call it on the apply thread.
  void take(bool forced = false, const Cancellation& cancellation = {});
  /// Like `take`, but logs a failure and does not throw. A failure loses nothing, since the log still has every commit.
  void try_to_take();

  /// Returns the latest checkpoints of this run.
  std::vector<CheckpointRecord> history() const;

 private:
  /// Writes a checkpoint if `forced` is set or something has changed. Returns the parts of the log that are still
  /// needed.
  LogNeeds write(bool forced, const Cancellation& cancellation);

  StateCutter& cutter_;
  Registry& registry_;
  Log& log_;
  StateStore& state_;
  const Clock& clock_;
  std::timed_mutex taking_;
  uint64_t last_id_ = 0;
  LogPosition covered_{};
  std::string covered_memories_;
  std::atomic<bool> has_upgrade_to_store_ = false;

  mutable std::mutex mutex_;
  std::deque<CheckpointRecord> history_;
};

}  // namespace weir
