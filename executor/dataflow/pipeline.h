#pragma once

#include "executor/dataflow/keyed_stage.h"
#include "executor/dataflow/meter.h"
#include "executor/dataflow/timeline.h"
#include "executor/operator/sorter.h"

namespace weir {

/// The rows on one edge in one epoch, and how far time has come after them.
struct Epoch {
  std::vector<Batch> batches;
  Frontier time;
};

struct PipelineCounters {
  uint64_t rows_in = 0;
  uint64_t rows_out = 0;
  uint64_t late_rows = 0;
  ValueErrors errors;
};

/// Runs a physical plan an epoch at a time. Each stage is a set of tasks, and ends before the next begins.
/// For one thread at a time.
class Pipeline {
 public:
  /// `plan` and `pool` must outlive it.
  Pipeline(const PhysicalPlan& plan, TaskRunner& pool, size_t batch_rows, const StateHome& home);

  using Emit = std::function<void(Epoch)>;

  /// Calls `emit` with the output. An output too large for memory comes in parts, and only the last moves time on.
  void run(Epoch input, const Emit& emit);

  /// Takes up the state of a checkpoint, at which the input had come to `time`. Returns the frontier of the output.
  Frontier restore(Frontier time, const PipelineCounters& counters);

  /// The late rows since the last call, in order of arrival, if the plan keeps them.
  std::vector<Batch> take_late_rows();

  /// Whether a `LIMIT` has been met, so that no further input matters.
  bool is_full() const;

  /// When the windows that follow `basis` next have work to do with no further rows.
  Instant next_due(TimeBasis basis) const;
  /// The end of the next window to close, in the first stage that has one open.
  Instant next_close() const;

  /// Whether a session that starts by `start` is not yet forgotten; nothing if it makes no sessions. Slow.
  std::optional<bool> has_session_from(Instant start);

  std::vector<StateSpace*> state() const;
  const PipelineCounters& counters() const { return counters_; }
  /// In the order of `describe_operators`. The scan and the output are not its own work, and have no time.
  std::vector<OperatorWork> work() const;

  /// The last step whose windows have bounds, or null.
  const Aggregate* windowing_step() const { return windowing_ != nullptr ? &windowing_->plan() : nullptr; }
  /// Starts to sample that step's input, if there is one.
  void keep_timeline();
  const Timeline* timeline() const { return timeline_.get(); }

 private:
  /// Steps that need no state, then at most one that does.
  struct Stage {
    std::vector<std::unique_ptr<RowOperator>> row_operators;
    std::unique_ptr<KeyedStage> aggregate;
    std::unique_ptr<Sorter> sorter;
    Frontier output_time;
    /// One for each of those, and one for the aggregate's exchange.
    std::vector<Meter> meters;
  };

  void shape_as_scanned(Batch& batch) const;
  void run_from(size_t stage, Epoch input, const Emit& emit);
  Epoch run_stage(Stage& stage, Epoch input, const Emit& emit_part);
  Epoch run_aggregate(Stage& stage, std::span<const KeyedBatch> input, Frontier time, TaskRunner& runner,
                      const Emit& emit_part);
  static bool closes_windows(const Stage& stage, Frontier time);
  std::vector<Batch> collect(std::vector<Output> outputs);
  TaskRunner& runner_for(const Stage& stage, const Epoch& input);

  const PhysicalPlan& plan_;
  TaskRunner& pool_;
  InlineRunner inline_;
  size_t batch_rows_;
  std::vector<Stage> stages_;
  std::vector<Batch> late_;
  PipelineCounters counters_;
  Meter scan_;
  const KeyedStage* windowing_ = nullptr;
  /// Null unless that step judges rows late.
  const LateOutput* windowing_late_ = nullptr;
  std::unique_ptr<Timeline> timeline_;
};

}  // namespace weir
