#pragma once

#include <functional>

#include "executor/runtime/sinks/row_tally.h"
#include "executor/runtime/sinks/sink_feed.h"

namespace weir {

/// Returns what tells a row from the others in a target: its key, or for rows that have none, all of its values.
RowDigest identity_of(const SinkDefinition& sink, const StoredRow& row);

/// Deletes the target's rows that the view lacks, where that is allowed. It then filters out the view's rows that the
/// target already has. Rows that stay are never deleted and written again, so they keep the user's own columns. For one
/// thread, and one write.
class RowSweep {
 public:
  /// The rows of a view that has been replaced. An entry's `note` is the position at which the row was retracted.
  struct Retired {
    RowTally::Copy rows;
    SinkRecord::Replacement replacement;
    /// The target's position. The rows that were retracted by then are already gone from the target.
    LogPosition reached{};
  };

  /// With `retired`, only those rows may be deleted. Otherwise any row may be deleted that has not `expired`.
  RowSweep(const SinkDefinition& definition, RowSpeller spell, const ChangeSource& view_rows, ExpiredBound expired,
           const std::optional<Retired>& retired, const std::function<StateHome()>& scratch);

  const RowVisit& deletions() const { return deletions_; }
  /// Filters out the rows that the target already has. `changes` must give the same rows as `view_rows` did, and may
  /// add erasures. Read the result only after the deletions are done.
  ChangeSource without_stored_rows(ChangeSource changes);

 private:
  bool must_go(const StoredRow& row);
  bool matches_view(const StoredRow& row);
  /// Takes the row out of the retired ones, and returns whether it was among them.
  bool take_retired(const StoredRow& row);
  bool is_stored(const Batch& batch, Row row);

  const SinkDefinition& definition_;
  RowSpeller spell_;
  ExpiredBound expired_;
  ExpiryTest expiry_;
  /// An entry's `note` is 1 if the target has the row with the same values.
  RowTally view_;
  std::optional<RowTally> retired_;
  RowVisit deletions_;
  StoredRow spelt_;
};

}  // namespace weir
