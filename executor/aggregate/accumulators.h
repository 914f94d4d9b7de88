#pragma once

#include "executor/aggregate/accumulator.h"

namespace weir {

std::vector<Signature> aggregate_signatures();

/// Returns the expression for a call's input column, which is NULL for the rows that the call skips. A `COUNT(*)` with
/// no filter has no input.
std::optional<Expr> input_of(const AggregateCall& call);

/// All aggregates of one operator, side by side in one entry for each group.
class Accumulators {
 public:
  Accumulators(std::span<const AggregateCall> calls, bool retracts);

  /// The caller must still set the layout's `key_bytes`.
  const StateLayout& layout() const { return layout_; }

  /// `inputs` has a column for each call. A call skips the rows where its column is NULL.
  void add(std::span<const ColumnPtr> inputs, std::span<const Update> updates) const;
  void merge(std::span<const Merge> merges) const;
  void finish(std::span<const StateRef> groups, std::span<Column> results, Row first, ValueErrors& errors) const;

 private:
  StateLayout layout_;
  std::vector<AccumulatorPtr> accumulators_;
};

}  // namespace weir
