#pragma once

#include <map>
#include <vector>

#include "executor/state/hash_index.h"
#include "parser/value/instant.h"

namespace weir {

/// Entries by the time at which they are due. One large heap would miss the cache at every level, so timers wait
/// unsorted in buckets of a quarter of a second, and only a bucket that is taken in several parts becomes a heap.
class TimerQueue {
 public:
  struct Timer {
    Instant due;
    EntryId entry;
  };

  Instant first_due() const { return buckets_.empty() ? end_of_time : buckets_.begin()->second.first_due; }
  size_t bytes() const { return size_ * sizeof(Waiting) * 3 / 2 + buckets_.size() * 2 * sizeof(Bucket); }

  void push(Timer timer);
  /// Removes and returns at most `most` timers that are due by `time`, in no order. It is empty only if none is due.
  std::vector<Timer> take(Instant time, size_t most);

 private:
  /// A timer in a bucket. Its time counts from the bucket's start.
  struct Waiting {
    uint32_t micros;
    EntryId entry;

    bool operator>(const Waiting& other) const { return micros > other.micros; }
  };
  struct Bucket {
    std::vector<Waiting> timers;
    Instant first_due = end_of_time;
    bool was_split = false;
    bool is_heap = false;
  };
  struct Shortcut {
    int64_t number = 0;
    Bucket* bucket = nullptr;
  };

  static constexpr size_t shortcut_count = 64;

  Bucket& bucket_for(int64_t number);
  Shortcut& shortcut_to(int64_t number) { return shortcuts_[static_cast<size_t>(number) % shortcut_count]; }

  std::map<int64_t, Bucket> buckets_;
  /// A cache of the buckets that were last used, since searching the map would mispredict branches.
  std::vector<Shortcut> shortcuts_;
  size_t size_ = 0;
};

}  // namespace weir
