#pragma once

#include "executor/runtime/sinks/row_tally.h"
#include "executor/runtime/sinks/sink_feed.h"

namespace weir {

/// The rows of a sink's target that need special treatment. Checkpoints store them. For the apply thread.
struct SinkKeys {
  explicit SinkKeys(const StateHome& home)
      : prefix(home.prefix), retired(home.below("t")), protected_rows(home.below("p")) {}

  std::vector<StateSpace*> state() { return {&retired.state(), &protected_rows.state()}; }

  /// Adds the rows of a view that is replaced at `position` to `retired`, in the form that `spell` gives them.
  void retire(const SinkFeed& old, const RowSpeller& spell, LogPosition position);
  /// Protects the retired rows that a partial row of the successor view would overwrite.
  void protect_retired_rows(const SinkFeed& next, const RowSpeller& spell);

  const std::string prefix;
  /// The rows of a replaced view, until the sink has deleted those that the new view lacks. See `RowSweep::Retired`.
  RowTally retired;
  /// The keys of rows that were in the target before the sink, and that its partial rows must leave alone.
  RowTally protected_rows;
};

}  // namespace weir
