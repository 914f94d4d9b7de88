#include "executor/dataflow/keyed_stage.h"

#include "executor/window/window_time.h"

namespace weir {

KeyedStage::KeyedStage(const Aggregate& aggregate, const LateOutput* late, size_t batch_rows)
    : aggregation_(aggregate, late, batch_rows), exchange_(aggregate), shards_(exchange_.group_count()) {
  const WindowKind kind = aggregate.window.kind;
  const auto make = kind == WindowKind::session ? make_session_aggregate
                    : kind == WindowKind::count ? make_count_aggregate
                                                : make_pane_aggregate;
  for (StateShard& shard : shards_) operators_.push_back(make(aggregation_, shard));
}

std::vector<Output> KeyedStage::run(std::span<const KeyedBatch> input, Frontier time, TaskRunner& runner) {
  const Frontier windows = window_frontier(plan(), time);
  std::vector<Output> outputs(operators_.size());
  runner.run(operators_.size(), [&](size_t group) {
    Output output;
    for (const KeyedBatch& batch : input) {
      if (batch.starts[group] < batch.starts[group + 1])
        operators_[group]->push(batch, batch.starts[group], batch.starts[group + 1], output);
    }
    operators_[group]->advance(windows, output);
    outputs[group] = std::move(output);
  });
  return outputs;
}

Instant KeyedStage::next_due() const {
  Instant due = end_of_time;
  for (const auto& keyed : operators_) due = std::min(due, keyed->next_due());
  return due;
}

Instant KeyedStage::next_close() const {
  Instant close = end_of_time;
  for (const auto& keyed : operators_) close = std::min(close, keyed->next_close());
  return close;
}

size_t KeyedStage::state_bytes() const {
  size_t bytes = 0;
  for (const StateShard& shard : shards_) bytes += shard.bytes();
  return bytes;
}

}  // namespace weir
