#pragma once

#include "executor/aggregate/accumulator.h"

namespace weir {

std::vector<Signature> aggregate_signatures();

/// The column that a call is given: NULL for the rows that it skips, and none if it counts them all.
std::optional<Expr> input_of(const AggregateCall& call);

/// All aggregates of one operator, side by side in one entry a group.
class Accumulators {
 public:
  Accumulators(std::span<const AggregateCall> calls, bool retracts);

  /// Has no room for a key yet.
  const StateLayout& layout() const { return layout_; }

  /// `inputs` has one column a call. Rows where it is NULL are skipped.
  void add(std::span<const ColumnPtr> inputs, std::span<const Update> updates) const;
  void merge(std::span<const Merge> merges) const;
  void finish(std::span<const StateRef> groups, std::span<Column> results, Row first, ValueErrors& errors) const;

 private:
  StateLayout layout_;
  std::vector<AccumulatorPtr> accumulators_;
};

}  // namespace weir
