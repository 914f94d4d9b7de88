#pragma once

#include "executor/platform/worker_pool.h"
#include "executor/recovery/checkpointer.h"
#include "executor/recovery/savepoints.h"
#include "executor/session/live_query.h"
#include "executor/storage/spare_room.h"

namespace weir {

/// The parts of one engine, made in the order in which they need each other. It starts nothing that runs by itself.
struct Assembly {
  explicit Assembly(EngineOptions engine_options);
  Assembly(const Assembly&) = delete;
  Assembly& operator=(const Assembly&) = delete;
  /// Stops the sinks, and then the threads of the read, write and apply sides.
  ~Assembly();

  /// Call it in a pause of the committer.
  std::vector<std::string> restore_checkpoint() { return checkpointer.restore(first_checkpoint, factory, reader); }
  std::vector<std::shared_ptr<SinkDriver>> sinks();
  /// Ends the queries of subscriptions, and the threads of the read side.
  void stop_readers();

  const EngineOptions options;
  const Cancellation closing;
  ArrivalClock clock;
  const std::unique_ptr<Log> log;
  /// The checkpoint that `state` was opened from.
  StoredCheckpoint first_checkpoint;
  const std::shared_ptr<StateStore> state;

  SpareRoom spare_room;

  /// On a server, queries run at a lower priority than ingest and views.
  const WorkQueue::Priority query_priority;
  WorkerPool pool;
  std::optional<WorkerPool> own_query_pool;
  TaskRunner& query_pool;
  /// These are shared with subscriptions, which may outlive the engine.
  const std::shared_ptr<WorkQueue> apply_thread;
  const std::shared_ptr<WorkQueue> page_threads;
  const std::shared_ptr<WorkQueue> live_query_threads;
  Ticker ticker;

  Registry registry;
  CommitQueue queue;
  Committer committer;
  Followers followers;
  ObjectFactory factory;
  StreamReader reader;
  QueryFeeds feeds;
  Applier applier;
  StateCutter cutter;
  Checkpointer checkpointer;
  SavepointWriter savepoints;
  LiveQueries live_queries;
  RunningQueries queries;
};

}  // namespace weir
