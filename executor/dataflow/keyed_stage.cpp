#include "executor/dataflow/keyed_stage.h"

#include "executor/window/window_time.h"

namespace weir {

KeyedStage::KeyedStage(const Aggregate& aggregate, const LateOutput* late, size_t batch_rows, const StateHome& home)
    : aggregation_(aggregate, late, batch_rows), exchange_(aggregate), state_(home, exchange_.group_count()) {
  const WindowKind kind = aggregate.window.kind;
  const auto make = kind == WindowKind::session ? make_session_aggregate
                    : kind == WindowKind::count ? make_count_aggregate
                                                : make_pane_aggregate;
  operators_.resize(state_.shard_count());
  for (size_t group = 0; group < operators_.size(); ++group)
    operators_[group] = make(aggregation_, state_.shard(group));
}

void KeyedStage::run_group(size_t group, std::span<const KeyedBatch> input, Frontier time, Output& output) {
  for (const KeyedBatch& batch : input) {
    if (batch.starts[group] < batch.starts[group + 1])
      operators_[group]->push(batch, batch.starts[group], batch.starts[group + 1], output);
  }
  operators_[group]->advance(window_frontier(plan(), time), output);
}

std::vector<Output> KeyedStage::run(std::span<const KeyedBatch> input, Frontier time, TaskRunner& runner) {
  std::vector<Output> outputs(operators_.size());
  runner.run(operators_.size(), [&](size_t group) { run_group(group, input, time, outputs[group]); });
  state_.relieve();
  return outputs;
}

std::vector<Output> KeyedStage::run_draining(std::span<const KeyedBatch> input, Frontier time,
                                             const std::function<void(std::vector<Batch>)>& drain) {
  std::vector<Output> outputs(operators_.size());
  for (size_t group = 0; group < operators_.size(); ++group) {
    outputs[group].drain = drain;
    run_group(group, input, time, outputs[group]);
    state_.relieve();
  }
  return outputs;
}

void KeyedStage::restore(Frontier time) {
  state_.restore();
  for (const auto& keyed : operators_) keyed->resume(window_frontier(plan(), time));
}

bool KeyedStage::has_session_from(Instant start) {
  return std::ranges::any_of(operators_, [start](const auto& keyed) { return keyed->has_session_from(start); });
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

}  // namespace weir
