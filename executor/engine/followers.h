#pragma once

#include <map>
#include <mutex>
#include <stop_token>

#include "executor/engine/stream.h"

namespace weir {

struct Core;

/// A thread for each stream with a followed source. It reads and decodes, and commits the rows with their offsets.
/// After any failure it goes on from the offsets in the log, so no row is skipped or repeated. Never for the
/// coordinator.
class Followers {
 public:
  explicit Followers(Core& core) : core_(core) {}

  /// Starts those of new streams, and ends those of dropped ones.
  void update();

  /// Waits until the stream has what its source holds now, or `patience` has passed. Gives notices.
  std::vector<std::string> catch_up(StreamId stream, Duration patience, const std::stop_token& cancelled);

  /// Has them all catch up for the last time. Gives notices.
  std::vector<std::string> finish();
  void stop();

 private:
  class Follower;

  Core& core_;
  std::mutex mutex_;
  std::map<StreamId, std::shared_ptr<Follower>> followers_;
};

}  // namespace weir
