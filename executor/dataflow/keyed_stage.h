#pragma once

#include "executor/operator/aggregation.h"
#include "executor/platform/task_runner.h"

namespace weir {

/// One aggregate step: an operator and its state for each key group.
class KeyedStage {
 public:
  /// `aggregate` and `late` must outlive it.
  KeyedStage(const Aggregate& aggregate, const LateOutput* late, size_t batch_rows);

  const Aggregate& plan() const { return aggregation_.plan; }
  const Exchange& exchange() const { return exchange_; }

  /// Runs one epoch, with one task a key group. `time` is the frontier of the input.
  std::vector<Output> run(std::span<const KeyedBatch> input, Frontier time, TaskRunner& runner);

  /// Until the windows' watermark reaches this, an epoch with no rows does nothing.
  Instant next_due() const;
  Instant next_close() const;
  size_t state_bytes() const;

 private:
  Aggregation aggregation_;
  Exchange exchange_;
  std::vector<StateShard> shards_;
  std::vector<std::unique_ptr<KeyedOperator>> operators_;
};

}  // namespace weir
