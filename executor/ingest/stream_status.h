#pragma once

#include <map>

#include "executor/storage/commit.h"

namespace weir {

/// What a stream's updates add up to.
struct StreamStatus {
  struct Rejection {
    Instant received_at;
    RejectedRow row;
  };

  uint64_t rows = 0;
  uint64_t duplicates = 0;
  /// Of the rows as columns, before compression.
  uint64_t bytes = 0;
  Instant watermark = start_of_time;
  std::map<std::string, PartitionState> partitions;
  std::vector<Rejection> rejected;

  void add(const StreamUpdate& update, Instant clock);

  bool has_ended() const { return watermark == end_of_time; }

  /// Whether the stream's watermark waits for this partition.
  bool is_held_back_by(const PartitionState& partition) const {
    return !has_ended() && !partition.idle && partition.watermark <= watermark;
  }
};

}  // namespace weir
