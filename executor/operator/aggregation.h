#pragma once

#include "executor/aggregate/accumulators.h"
#include "executor/operator/keyed_step.h"

namespace weir {

/// What the key groups of one aggregate step share. It never changes.
struct Aggregation {
  Aggregation(const Aggregate& aggregate, const StepPlace& place);

  /// Returns the layout of a group whose key has `suffix_bytes` more bytes after the query's keys.
  StateLayout group_layout(size_t suffix_bytes = 0) const;

  const Aggregate& plan;
  const LateSource* late;
  size_t batch_rows;
  /// Whether the view has `EMIT CHANGES EVERY`.
  bool may_hold_back;
  Accumulators accumulators;
  /// Whether a group stores a set of values, as for `COUNT(DISTINCT x)`. Merging such a group takes time for each
  /// value.
  bool keeps_values;
  /// Whether the groups can be moved to `SpilledPanes`.
  bool spills_panes;
  std::vector<Storage> key_storages;
  std::vector<Storage> value_storages;
};

/// `aggregation` and `state` must outlive the operator.
std::unique_ptr<KeyedOperator> make_pane_aggregate(const Aggregation& aggregation, StateShard& state);
std::unique_ptr<KeyedOperator> make_session_aggregate(const Aggregation& aggregation, StateShard& state);
std::unique_ptr<KeyedOperator> make_labelled_session_aggregate(const Aggregation& aggregation, StateShard& state);
std::unique_ptr<KeyedOperator> make_count_aggregate(const Aggregation& aggregation, StateShard& state);

}  // namespace weir
