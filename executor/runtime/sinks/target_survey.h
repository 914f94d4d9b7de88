#pragma once

#include "executor/runtime/sinks/row_tally.h"
#include "planner/shape/partial_rows.h"

namespace weir {

/// Compares the rows that a target already holds with those of a view, to find out what writing the view would destroy.
/// It writes nothing. For one thread at a time.
class TargetSurvey {
 public:
  /// Reads the whole target. `sink` must be open, and `target` is what `Sink::open` returned.
  TargetSurvey(const SinkDefinition& definition, Sink& sink, Target target, ExpiredBound expired,
               const StateHome& scratch);

  /// Call this with each row of the view.
  void compare(const Batch& batch, Row row, Instant partial_until);

  /// Throws an `Obstacle` if making the target equal to the view would lose rows. The message counts those rows, and
  /// its advice starts with `remedy`. With `only_lacking`, the target is an older state of this view, so its values may
  /// be overwritten.
  void check_nothing_is_lost(const std::string& remedy, bool only_lacking = false) const;
  /// Throws an `Obstacle` if a partial row with no window, such as a global total, would overwrite a stored row.
  void check_no_total_is_overwritten(Instant partial_until) const;
  /// Adds the keys of the stored rows that a partial row could overwrite, now or later. The view gives no more rows for
  /// windows that end by `seal`.
  void find_rows_to_protect(Instant seal, RowTally& keys);

 private:
  void add_stored(const StoredRow& row, bool has_expired);

  const SinkDefinition& definition_;
  std::string description_;
  RowSpeller spell_;
  Target target_;
  /// The `note` of an entry is the row's time, or `overwritten_by_partial`.
  RowTally stored_;
  StoredRow spelt_;
  uint64_t lacking_ = 0;
  uint64_t differing_ = 0;
  uint64_t overwritten_by_partial_ = 0;
};

/// The error for a row of a global aggregate that would overwrite stored rows although part of its input is gone.
Obstacle partial_total_obstacle(const std::string& target, uint64_t rows);

}  // namespace weir
