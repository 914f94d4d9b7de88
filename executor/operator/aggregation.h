#pragma once

#include "executor/aggregate/accumulators.h"
#include "executor/operator/exchange.h"
#include "executor/operator/operator.h"
#include "executor/state/state_shard.h"
#include "planner/physical_plan.h"

namespace weir {

/// What the key groups of one aggregate step share. It never changes.
struct Aggregation {
  Aggregation(const Aggregate& aggregate, const LateOutput* late_output, size_t rows_per_batch);

  /// The layout of a group whose key has `suffix_bytes` after the query's keys.
  StateLayout group_layout(size_t suffix_bytes = 0) const;

  /// Counts the given rows of `input` as late, and keeps them if the plan does. Empties `rows`.
  void report_late(const KeyedBatch& input, std::vector<Row>& rows, Output& out) const;

  const Aggregate& plan;
  const LateOutput* late;
  size_t batch_rows;
  Accumulators accumulators;
  std::vector<Storage> key_storages;
  std::vector<Storage> value_storages;
};

/// `aggregation` and `state` must outlive the operator.
std::unique_ptr<KeyedOperator> make_pane_aggregate(const Aggregation& aggregation, StateShard& state);
std::unique_ptr<KeyedOperator> make_session_aggregate(const Aggregation& aggregation, StateShard& state);
std::unique_ptr<KeyedOperator> make_count_aggregate(const Aggregation& aggregation, StateShard& state);

}  // namespace weir
