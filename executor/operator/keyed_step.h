#pragma once

#include "executor/operator/exchange.h"
#include "executor/operator/operator.h"
#include "executor/state/state_shard.h"
#include "planner/plan/physical_plan.h"

namespace weir {

/// Where in its plan a step stands. Both must outlive what is made for it.
struct StepPlace {
  const PhysicalPlan& plan;
  const Step& step;
  size_t batch_rows;

  const Schema& input_leaves(size_t port = 0) const { return plan.leaves_of(step.sources[port]); }
  /// Null unless the plan keeps the late rows of that input.
  const LateSource* late(size_t port = 0) const { return plan.late ? plan.late->find(step.id, port) : nullptr; }
};

/// All that the dataflow needs to run a step with state.
struct KeyedStep {
  using Timing = std::function<Frontier(std::span<const Frontier> inputs)>;

  /// One an input.
  std::vector<Exchange> exchanges;
  /// For one key group.
  std::function<std::unique_ptr<KeyedOperator>(StateShard&)> make;
  /// The frontier that its operators advance to, and that of its rows.
  Timing own_time;
  Timing output_time;
  /// What brings `next_due` about.
  TimeBasis basis = TimeBasis::none;
  /// Whether a row that one key group retracts can be replaced by another group. Each must then give batches of only
  /// retractions or none, and all of the first kind are passed on first.
  bool moves_rows = false;
  /// The other way to keep that order, for a step that can give too many rows to hold: it is run on its input's
  /// retractions, and then on its additions.
  bool takes_retractions_first = false;
  /// Whether it gives a stream's rows in their order, with their watermarks and stamps.
  bool passes_rows_on = false;
  /// Part of the step's signature. Raise it when stored bytes change their meaning although the layout stays.
  uint32_t state_version = 1;
  /// Whether it reads nothing from disk for a row, even when its state has outgrown memory.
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

/// The same step, which forgets its keys as `place.step.lifetime` says.
KeyedStep with_lifetime(KeyedStep step, const StepPlace& place);

/// Counts the given rows of `input` as late, and keeps them unless `late` is null. Empties `rows`.
void report_late(const LateSource* late, const KeyedBatch& input, std::vector<Row>& rows, Output& out);

}  // namespace weir
