#pragma once

#include "executor/operator/exchange.h"
#include "executor/operator/operator.h"
#include "executor/state/state_shard.h"
#include "planner/plan/physical_plan.h"

namespace weir {

/// A step and its plan. Both must outlive the operators that are made for the step.
struct StepPlace {
  const PhysicalPlan& plan;
  const Step& step;
  size_t batch_rows;

  const Schema& input_leaves(size_t port = 0) const { return plan.leaves_of(step.sources[port]); }
  /// Returns null unless the plan keeps the late rows of that input.
  const LateSource* late(size_t port = 0) const { return plan.late ? plan.late->find(step.id, port) : nullptr; }
};

/// All that the dataflow needs to run a step with state.
struct KeyedStep {
  using Timing = std::function<Frontier(std::span<const Frontier> inputs)>;

  /// There is one exchange for each input.
  std::vector<Exchange> exchanges;
  /// Makes the operator for one key group.
  std::function<std::unique_ptr<KeyedOperator>(StateShard&)> make;
  /// From the frontiers of the inputs, these compute the frontier that the operators advance to, and the frontier of
  /// the output.
  Timing own_time;
  Timing output_time;
  /// Which time must reach `KeyedOperator::next_due`: the watermark or the clock.
  TimeBasis basis = TimeBasis::none;
  /// Whether one key group can emit the replacement of a row that another group retracts. If so, no batch may mix
  /// retractions with additions, and the stage passes all retractions on first.
  bool moves_rows = false;
  /// Whether the step is run on all retractions of its input first, and then on the additions. This keeps the same
  /// order as `moves_rows`, for a step whose output can be too large to hold.
  bool takes_retractions_first = false;
  /// Whether the step emits a stream's rows in their order, with their watermarks and stamps.
  bool passes_rows_on = false;
  /// Part of the step's signature. Raise it when stored bytes change their meaning although the layout stays.
  uint32_t state_version = 1;
  /// Whether the step never reads the disk to process a row, even when its state has outgrown memory.
  bool spills_by_itself = false;
};

KeyedStep make_keyed_step(const Aggregate& aggregate, const StepPlace& place);
KeyedStep make_keyed_step(const Fill& fill, const StepPlace& place);
KeyedStep make_keyed_step(const Upsert& upsert, const StepPlace& place);
KeyedStep make_keyed_step(const TopN& top, const StepPlace& place);
KeyedStep make_keyed_step(const Over& over, const StepPlace& place);
KeyedStep make_keyed_step(const StoredOver& over, const StepPlace& place);
KeyedStep make_keyed_step(const Threshold& threshold, const StepPlace& place);
KeyedStep make_keyed_step(const Series& series, const StepPlace& place);
KeyedStep make_keyed_step(const Join& join, const StepPlace& place);
KeyedStep make_keyed_step(const Lookup& lookup, const StepPlace& place);
KeyedStep make_keyed_step(const AsOfJoin& join, const StepPlace& place);
KeyedStep make_keyed_step(const ClockFilter& filter, const StepPlace& place);
KeyedStep make_keyed_step(const AssignSessions& sessions, const StepPlace& place);
KeyedStep make_keyed_step(const Match& match, const StepPlace& place);
KeyedStep make_keyed_step(const Numbering& numbering, const StepPlace& place);

/// Returns `step`, changed so that it forgets its keys as `place.step.lifetime` says.
KeyedStep with_lifetime(KeyedStep step, const StepPlace& place);

/// Counts the given rows of `input` as late, and keeps them unless `late` is null. Empties `rows`.
void report_late(const LateSource* late, const KeyedBatch& input, std::vector<Row>& rows, Output& out);

}  // namespace weir
