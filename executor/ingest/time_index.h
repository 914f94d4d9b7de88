#pragma once

#include <deque>

#include "executor/column/byte_codec.h"
#include "executor/storage/commit.h"
#include "executor/window/time_range.h"

namespace weir {

/// The event times that each stretch of a stream's log holds, so that a query about some times can skip the rest.
/// Recent stretches are short and old ones long, which keeps their number under a thousand or so.
class TimeIndex {
 public:
  /// The positions `first` to `last`.
  struct Stretch {
    LogPosition first{};
    LogPosition last{};
  };

  void add(const StreamUpdate& update, LogPosition position, size_t time_leaf);
  void forget_before(LogPosition position);
  /// The parts of `whole` that may have rows of these times.
  std::deque<Stretch> narrow(Stretch whole, const TimeRange& times) const;

  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  struct Entry {
    Stretch stretch;
    TimeRange times;
    uint64_t bytes = 0;

    void take_in(const Entry& later);
  };

  void merge_old_entries();

  std::deque<Entry> entries_;
};

}  // namespace weir
