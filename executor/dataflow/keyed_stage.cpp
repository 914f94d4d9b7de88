#include "executor/dataflow/keyed_stage.h"

namespace weir {

KeyedStage::KeyedStage(KeyedStep step, const StateHome& home)
    : step_(std::move(step)), home_(home), state_(home, step_.exchanges[0].group_count()) {
  operators_.resize(state_.shard_count());
  for (size_t group = 0; group < operators_.size(); ++group) operators_[group] = step_.make(state_.shard(group));
}

void KeyedStage::run_group(size_t group, std::span<const KeyedBatch> input, Times times, Output& output) {
  operators_[group]->expect(times);
  for (const KeyedBatch& batch : input) {
    if (batch.starts[group] == batch.starts[group + 1]) continue;
    operators_[group]->push(batch, batch.starts[group], batch.starts[group + 1], output);
    output.yield();
  }
  operators_[group]->advance(step_.own_time(times), output);
  output.yield();
}

bool KeyedStage::can_postpone() const {
  return group_count() > 1 && !step_.spills_by_itself && !step_.moves_rows && !step_.takes_retractions_first &&
         !step_.passes_rows_on && step_.basis != TimeBasis::processing;
}

void KeyedStage::start_postponing() {
  state_.evict();
  postponed_ = std::make_unique<PostponedInput>(*home_.store, group_count());
}

void KeyedStage::catch_up(size_t group, Times times, Output& output) {
  const auto run_epoch = [&](std::span<const KeyedBatch> input, Times reached) {
    run_group(group, input, reached, output);
    state_.relieve();
  };
  state_.reload(group);
  postponed_->replay(group, run_epoch);
  run_epoch({}, times);
  if (group + 1 == group_count()) postponed_.reset();
}

void KeyedStage::restore(Times times) {
  state_.restore();
  for (const auto& keyed : operators_) {
    keyed->expect(times);
    keyed->resume(step_.own_time(times));
  }
}

bool KeyedStage::has_session_from(Instant start) {
  return std::ranges::any_of(operators_, [start](const auto& keyed) { return keyed->has_session_from(start); });
}

bool KeyedStage::holds_back() const {
  return std::ranges::any_of(operators_, [](const auto& keyed) { return keyed->holds_back(); });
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
