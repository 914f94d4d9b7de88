#pragma once

#include <map>
#include <mutex>

#include "executor/state/state_space.h"
#include "executor/storage/commit.h"

namespace weir {

/// What a stream's updates add up to. For one thread, but for `find_receipt`.
class StreamStatus {
 public:
  struct Counts {
    uint64_t rows = 0;
    uint64_t duplicates = 0;
    uint64_t rejected = 0;
  };

  static constexpr Duration receipt_lifetime = std::chrono::hours{24};

  explicit StreamStatus(const StateHome& home);

  void add(const StreamUpdate& update, Instant clock);

  const Counts& counts() const { return counts_; }
  Instant watermark() const { return watermark_; }
  bool has_ended() const { return watermark_ == end_of_time; }

  const std::map<std::string, PartitionState>& partitions() const { return partitions_; }
  /// Whether the stream's watermark waits for this partition.
  bool is_held_back_by(const PartitionState& partition) const {
    return !has_ended() && !partition.idle && partition.watermark <= watermark_;
  }

  /// Forgets the first `count` rejected rows that the stream has ever had.
  void trim_rejected(uint64_t count);
  /// A cursor that gives the rejected rows in order, each with its arrival time, and then nothing.
  using RejectedRows = std::function<std::optional<std::pair<RejectedRow, Instant>>()>;
  RejectedRows rejected_rows();

  /// The receipt that was stored under `key`, unless it has run out. Any thread may call it.
  std::optional<Receipt> find_receipt(const std::string& key, Instant clock);

  SourceOffsets offsets();

  void relieve();
  size_t bytes();
  /// Nothing may be looking for a receipt meanwhile.
  StateSpace& state() { return state_; }
  /// Writes the counters and watermarks, which no StateTable holds.
  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  Counts counts_;
  uint64_t trimmed_rejected_ = 0;
  Instant watermark_ = start_of_time;
  std::map<std::string, PartitionState> partitions_;

  StateLayout layout_{.key_bytes = 20, .timed = true};
  FieldSlot<Instant> arrival_ = layout_.add_field<Instant>();
  BlobSlot record_ = layout_.add_blob();
  /// Held while the tables are used, since an eviction takes any of them.
  std::mutex mutex_;
  StateSpace state_;
  StateTable& rejected_ = state_.shard().declare(layout_);
  StateTable& receipts_ = state_.shard().declare(layout_);
  StateTable& offsets_ = state_.shard().declare(layout_);
};

}  // namespace weir
