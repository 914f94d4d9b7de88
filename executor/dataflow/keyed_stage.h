#pragma once

#include "executor/dataflow/postponed_input.h"
#include "executor/operator/keyed_step.h"
#include "executor/state/state_space.h"

namespace weir {

/// One step with state. It has an operator and a shard of state for each key group. Every `times` argument holds the
/// frontiers of the step's inputs.
class KeyedStage {
 public:
  using Times = std::span<const Frontier>;

  KeyedStage(KeyedStep step, const StateHome& home);

  const KeyedStep& step() const { return step_; }

  size_t group_count() const { return operators_.size(); }
  /// Runs one epoch for one key group. The groups can run side by side.
  void run_group(size_t group, std::span<const KeyedBatch> input, Times times, Output& output);

  /// Whether its key groups can run one after another over all of their input.
  bool can_postpone() const;
  /// Evicts its state. From then on its input must go to `postponed()`, until `catch_up` has run for each group.
  void start_postponing();
  /// Null unless it is postponing.
  PostponedInput* postponed() const { return postponed_.get(); }
  /// Runs the postponed input of one key group, and then an epoch that ends at `times`. The groups must go in order.
  void catch_up(size_t group, Times times, Output& output);

  /// Loads the state of a checkpoint.
  void restore(Times times);

  /// An epoch with no rows does nothing until the step's own watermark reaches this time.
  Instant next_due() const;
  bool is_due(Times times) const { return step_.own_time(times).watermark >= next_due(); }
  Instant next_close() const;
  bool holds_back() const;
  bool has_session_from(Instant start);
  StateSpace& state() { return state_; }

 private:
  KeyedStep step_;
  StateHome home_;
  StateSpace state_;
  std::unique_ptr<PostponedInput> postponed_;
  std::vector<std::unique_ptr<KeyedOperator>> operators_;
};

}  // namespace weir
