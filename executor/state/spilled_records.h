#pragma once

#include <absl/container/node_hash_map.h>

#include <set>

#include "executor/state/spill_index.h"

namespace weir {

/// The entries that one table has evicted, each as a record in the scratch file.
///
/// An eviction writes its records one after another, in the order in which they are due, as a segment. So those that
/// expire are read in order too. A record is never changed: taking it back into memory sets a bit, and a segment is
/// freed when all its records have been taken. One thread uses it at a time.
class SpilledRecords {
 public:
  /// The due time of a record that is never due.
  static constexpr Instant never = end_of_time;

  /// Is handed a record, which then counts as taken. `is_saved` says that `mark_saved` was called after it was written.
  using Receiver = std::function<void(std::string_view record, bool is_saved)>;
  /// Like a `Receiver`, but it may decline the record by returning false.
  using Offer = std::function<bool(std::string_view record, bool is_saved)>;
  /// Gives records that are each valid until the next is asked for. Any one thread may use it, at any later time.
  using Reader = std::function<std::optional<std::string_view>()>;
  struct Facts {
    /// The hash of the record's key.
    uint32_t hash;
    Instant due;
    bool needs_saving;
  };
  /// Appends the record with that number.
  using Source = std::function<Facts(size_t number, ByteWriter& out)>;

  explicit SpilledRecords(StateStore& store) : store_(store), index_(store) {}

  /// Writes `count` records, whose due times must ascend. If it throws, none of them has been added.
  void add(size_t count, const Source& source);

  /// The size of the records that have not been taken.
  size_t bytes() const { return live_bytes_; }

  /// Offers the records whose keys may have this hash, until one is taken.
  void take(uint32_t hash, const Offer& is_accepted);
  /// No record is due before this.
  Instant next_due() const { return by_due_.empty() ? never : by_due_.begin()->first; }
  /// Hands over some of the records that are due by `time`. Call it only if `next_due() <= time`.
  void take_due(Instant time, const Receiver& receive);
  /// Hands over the records of segments that are small or mostly taken, about `most_bytes` of them at most. Writing
  /// those again with the next segment keeps the disk from filling with waste.
  void take_leftovers(size_t most_bytes, const Receiver& receive);
  /// Hands over all present records, and calls `pause` after every few. `pause` may add records or clear them all.
  void take_all(const Receiver& receive, const std::function<void()>& pause);

  /// Returns a reader of the present records. With `only_unsaved`, it reads only the segments that have a record which
  /// needs saving, and that were written after the last `mark_saved`.
  Reader reader(bool only_unsaved) const;
  void mark_saved();

  void clear();

 private:
  using SegmentId = uint32_t;

  struct Segment {
    explicit Segment(StateStore& store) : bytes(std::make_shared<ScratchBytes>(store.scratch())), memory(store) {}

    std::shared_ptr<ScratchBytes> bytes;
    std::vector<bool> is_taken;
    /// The records that have not been taken, and their size with their heads.
    size_t live_count = 0;
    size_t live_bytes = 0;
    /// All records before this one have been taken, and none from it on is due before `next_due`.
    uint32_t next_record = 0;
    size_t next_offset = 0;
    Instant next_due = never;
    bool needs_saving = false;
    bool is_saved = false;
    PinnedBytes memory;
  };

  bool is_live(const SpillPlace& place) const;
  void mark_taken(Segment& segment, size_t number, std::string_view record);
  /// Assigning an empty string would keep the memory.
  void free_buffer() { std::string().swap(buffer_); }
  void take_next(SegmentId id, std::optional<Instant> due_by, const Receiver& receive);
  void review(SegmentId id);

  StateStore& store_;
  SpillIndex index_;
  absl::node_hash_map<SegmentId, Segment> segments_;
  SegmentId last_id_ = 0;
  size_t live_count_ = 0;
  size_t live_bytes_ = 0;
  std::set<std::pair<Instant, SegmentId>> by_due_;
  std::set<SegmentId> leftovers_;
  /// Room for the records that are being read.
  std::string buffer_;
};

}  // namespace weir
