#pragma once

#include <map>
#include <mutex>

#include "executor/commit/committer.h"

namespace weir {

/// Runs a thread for each stream with a followed source. The thread reads and decodes rows, and commits them with their
/// offsets. After a failure it goes on from the offsets in the log, so no row is skipped or repeated. Never call this
/// class on the commit thread or the apply thread.
class Followers {
 public:
  using TableReader = std::function<StoredRows(const std::string& table)>;

  /// Failures of sources are logged only if `is_server` is set. Without a server, statements report them as notices.
  Followers(Committer& committer, CommitQueue& queue, ArrivalClock& clock, TaskRunner& pool, bool is_server,
            TableReader tables)
      : committer_(committer),
        queue_(queue),
        clock_(clock),
        pool_(pool),
        is_server_(is_server),
        tables_(std::move(tables)) {}

  /// Starts the threads of new streams, and ends those of dropped streams. Returns notices.
  std::vector<std::string> update();

  /// Waits until the stream has what its source holds now, or `patience` has passed. Returns notices.
  std::vector<std::string> catch_up(StreamId stream, Duration patience, const std::stop_token& cancelled);

  /// Lets every stream catch up for the last time, and ends the threads. Returns notices.
  std::vector<std::string> finish();
  void stop();

 private:
  class Follower;

  Committer& committer_;
  CommitQueue& queue_;
  ArrivalClock& clock_;
  TaskRunner& pool_;
  bool is_server_;
  TableReader tables_;
  std::mutex mutex_;
  std::map<StreamId, std::shared_ptr<Follower>> followers_;
};

}  // namespace weir
