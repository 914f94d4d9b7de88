#pragma once

#include <map>
#include <mutex>

#include "executor/commit/committer.h"

namespace weir {

/// A thread for each stream with a followed source. It reads and decodes, and commits the rows with their offsets.
/// After any failure it goes on from the offsets in the log, so no row is skipped or repeated. Never for the commit
/// thread or the apply thread.
class Followers {
 public:
  using TableReader = std::function<StoredRows(const std::string& table)>;

  /// Unless `is_server` is set, it logs no trouble, since statements give that in notices.
  Followers(Committer& committer, CommitQueue& queue, ArrivalClock& clock, TaskRunner& pool, bool is_server,
            TableReader tables)
      : committer_(committer),
        queue_(queue),
        clock_(clock),
        pool_(pool),
        is_server_(is_server),
        tables_(std::move(tables)) {}

  /// Starts those of new streams, and ends those of dropped ones. Gives notices.
  std::vector<std::string> update();

  /// Waits until the stream has what its source holds now, or `patience` has passed. Gives notices.
  std::vector<std::string> catch_up(StreamId stream, Duration patience, const std::stop_token& cancelled);

  /// Has them all catch up for the last time. Gives notices.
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
