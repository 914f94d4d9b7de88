#pragma once

#include "executor/operator/aggregation.h"
#include "executor/state/state_space.h"

namespace weir {

/// One aggregate step: an operator and its state for each key group.
class KeyedStage {
 public:
  /// `aggregate` and `late` must outlive it.
  KeyedStage(const Aggregate& aggregate, const LateOutput* late, size_t batch_rows, const StateHome& home);

  const Aggregate& plan() const { return aggregation_.plan; }
  const Exchange& exchange() const { return exchange_; }

  /// Runs one epoch, with one task a key group. `time` is the frontier of the input.
  std::vector<Output> run(std::span<const KeyedBatch> input, Frontier time, TaskRunner& runner);

  /// The same, a key group at a time, with `drain` taking the rows as they come: for more rows than memory holds.
  std::vector<Output> run_draining(std::span<const KeyedBatch> input, Frontier time,
                                   const std::function<void(std::vector<Batch>)>& drain);

  /// Takes up the state of a checkpoint, at which the input had come to `time`.
  void restore(Frontier time);

  /// Until the windows' watermark reaches this, an epoch with no rows does nothing.
  Instant next_due() const;
  Instant next_close() const;
  bool has_session_from(Instant start);
  StateSpace& state() { return state_; }

 private:
  void run_group(size_t group, std::span<const KeyedBatch> input, Frontier time, Output& output);

  Aggregation aggregation_;
  Exchange exchange_;
  StateSpace state_;
  std::vector<std::unique_ptr<KeyedOperator>> operators_;
};

}  // namespace weir
