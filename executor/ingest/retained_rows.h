#pragma once

#include <deque>

#include "executor/column/byte_codec.h"
#include "executor/storage/commit.h"

namespace weir {

/// Which of a stream's updates are still readable. It depends only on the commits, so a replay trims where the first
/// run did. Updates are trimmed a segment at a time, and a segment is at most about a 64th of the time or the bytes.
class RetainedRows {
 public:
  /// What the updates before `position` add up to.
  struct Mark {
    LogPosition position{};
    /// What a new view would lack if those updates were trimmed.
    InputGap gap;
    uint64_t bytes = 0;
    uint64_t rejected = 0;
    /// When the last of those updates arrived, whether it had rows or not.
    Instant arrival = start_of_time;
  };

  /// These return the marks before the first readable update and after the last.
  const Mark& begin() const { return begin_; }
  const Mark& end() const { return segments_.empty() ? begin_ : segments_.back(); }
  uint64_t bytes() const { return end().bytes - begin_.bytes; }

  void add(const StreamUpdate& update, const Commit& commit, const StreamDefinition& stream);

  /// Returns when the oldest segment is due to be trimmed, by the clock that commits record.
  Instant next_trim(const StreamDefinition& stream) const;
  void trim(Instant clock, const StreamDefinition& stream);

  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  Mark begin_;
  /// The mark at the end of each segment.
  std::deque<Mark> segments_;
  /// When the last segment got its first update.
  Instant opened_at_ = start_of_time;
};

}  // namespace weir
