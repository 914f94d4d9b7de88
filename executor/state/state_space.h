#pragma once

#include "executor/platform/task_runner.h"
#include "executor/state/state_shard.h"

namespace weir {

/// All state of one owner: an aggregate, a result, or a stream's memory of keys. Checkpoints, recovery and the memory
/// budget all work through this class, so no owner has code of its own for them. One thread may call it at a time, and
/// only while no task uses a shard.
class StateSpace {
 public:
  StateSpace(const StateHome& home, size_t shards);

  StateShard& shard(size_t index = 0) { return shards_[index]; }
  size_t shard_count() const { return shards_.size(); }

  /// The memory that the tables take now.
  size_t resident_bytes() const;
  /// The memory that the tables would take if no entry were evicted.
  size_t bytes() const;

  /// Describes the layouts of its tables, for a signature.
  std::string layout_signature() const;

  /// Whether the state is so large that the rows made from it might not fit in memory all at once.
  bool is_large() const { return home_.store && bytes() > home_.store->memory_bytes() / 4; }

  /// Whether `relieve` would do anything.
  bool needs_relief() const;
  /// If the engine is over its budget, evicts the largest tables. No `EntryId` stays valid.
  void relieve();
  /// Like `relieve()`, but evicts several tables at a time.
  void relieve(TaskRunner& runner);
  /// Evicts the tables of one shard if the engine is over its budget. Tasks may use the other shards meanwhile.
  void relieve_shard(size_t shard);
  /// Evicts all tables, whatever the budget.
  void evict();
  /// Brings all evicted entries of one shard back into memory.
  void reload(size_t shard);

  /// Gives `sink` what has changed since the last save. Several threads may call `sink` at once.
  void save(const BatchSink& sink, TaskRunner& runner);
  /// Replaces the contents with what the store has.
  void restore();

 private:
  std::vector<StateTable*> tables() const;

  StateHome home_;
  mutable std::deque<StateShard> shards_;
};

}  // namespace weir
