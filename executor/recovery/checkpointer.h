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
  /// Of the state that it wrote, before compression.
  uint64_t bytes = 0;
  /// How long the apply thread took for it.
  Duration pause{};
};

/// Takes checkpoints, so that a restart replays only the commits after the last. Thread-safe.
class Checkpointer {
 public:
  Checkpointer(StateCutter& cutter, Registry& registry, Log& log, StateStore& state, const Clock& clock)
      : cutter_(cutter), registry_(registry), log_(log), state_(state), clock_(clock) {}

  /// Makes a store that holds a savepoint's state into the first checkpoint of the log named `history`.
  static void persist_first(Store& store, std::string_view history, uint32_t version, std::string_view registry);

  /// For a pause of a new engine: takes up the catalog and state of the checkpoint that its store starts from.
  /// Returns what the log should say about upgrading it. Throws `DamagedRecord`, or a UserError.
  std::vector<std::string> restore(const StoredCheckpoint& checkpoint, ObjectFactory& factory, StreamReader& reader);
  /// Whether the last checkpoint is one that `restore` has had to upgrade. The next one is then verified before it
  /// takes that one's place.
  bool has_upgrade_to_store() const { return has_upgrade_to_store_; }

  /// Returns when all that was committed is in a checkpoint, and the room of what that makes needless has been given
  /// back. Unless it is `forced`, it writes nothing if no commit has come since the last. Throws a UserError if it
  /// fails. Never on the apply thread.
  void take(bool forced = false, const Cancellation& cancellation = {});
  /// Logs a failure. Nothing is lost by one, since the log has it all.
  void try_to_take();

  /// The latest few of this run.
  std::vector<CheckpointRecord> history() const;

 private:
  /// Unless it is `forced`, it writes nothing if the last checkpoint has it all. Returns what is needed of the log.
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
