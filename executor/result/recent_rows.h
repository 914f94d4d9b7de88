#pragma once

#include <set>

#include "executor/column/change_set.h"

namespace weir {

/// Narrows one reader's changes to the rows whose time is within a span of the watermark, and deletes the others as
/// they age. A key's time must never change.
class RecentRows {
 public:
  RecentRows(size_t time_leaf, Duration span) : time_leaf_(time_leaf), span_(span) {}

  /// Call this when the reader has dropped its rows.
  void reset() { shown_.clear(); }

  /// Returns `changes` itself if nothing has to be added or left out, so that readers still share its rendered text.
  ChangeSetPtr narrow(const ChangeSetPtr& changes, Instant watermark);

 private:
  Instant time_of(const Batch& batch, Row row) const {
    return instant_at(batch.columns[time_leaf_]->values<int64_t>()[row]);
  }
  void move_to(const ChangeSet& changes, Instant watermark);
  std::vector<Batch> take_aged_rows();

  size_t time_leaf_;
  Duration span_;
  Instant latest_ = start_of_time;
  /// Rows from this time on are shown.
  Instant first_ = start_of_time;
  std::set<std::pair<Instant, std::string>> shown_;
};

}  // namespace weir
