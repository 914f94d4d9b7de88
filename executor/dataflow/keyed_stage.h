#pragma once

#include "executor/operator/keyed_step.h"
#include "executor/state/state_space.h"

namespace weir {

/// One step with state: an operator and its state for each key group. Each `times` has the frontiers of its inputs.
class KeyedStage {
 public:
  using Times = std::span<const Frontier>;

  KeyedStage(KeyedStep step, const StateHome& home);

  const KeyedStep& step() const { return step_; }

  size_t group_count() const { return operators_.size(); }
  /// Runs one epoch for one key group. The groups can run side by side.
  void run_group(size_t group, std::span<const KeyedBatch> input, Times times, Output& output);
  /// Takes up the state of a checkpoint.
  void restore(Times times);

  /// Until its own watermark reaches this, an epoch with no rows does nothing.
  Instant next_due() const;
  bool is_due(Times times) const { return step_.own_time(times).watermark >= next_due(); }
  Instant next_close() const;
  bool holds_back() const;
  bool has_session_from(Instant start);
  StateSpace& state() { return state_; }

 private:
  KeyedStep step_;
  StateSpace state_;
  std::vector<std::unique_ptr<KeyedOperator>> operators_;
};

}  // namespace weir
