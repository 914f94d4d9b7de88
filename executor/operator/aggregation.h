#pragma once

#include "executor/aggregate/accumulators.h"
#include "executor/operator/keyed_step.h"

namespace weir {

/// What the key groups of one aggregate step share. It never changes.
struct Aggregation {
  Aggregation(const Aggregate& aggregate, const StepPlace& place);

  /// The layout of a group whose key has `suffix_bytes` after the query's keys.
  StateLayout group_layout(size_t suffix_bytes = 0) const;

  const Aggregate& plan;
  const LateSource* late;
  size_t batch_rows;
  /// Whether its view has `EMIT CHANGES EVERY`.
  bool may_hold_back;
  Accumulators accumulators;
  /// Whether merging a group costs as much as it has distinct values.
  bool keeps_values;
  /// Whether its groups can go to `SpilledPanes`.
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
