#pragma once

#include "executor/dataflow/keyed_stage.h"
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

 private:
  /// Steps that need no state, then at most one that does.
  struct Stage {
    std::vector<std::unique_ptr<RowOperator>> row_operators;
    std::unique_ptr<KeyedStage> aggregate;
    std::unique_ptr<Sorter> sorter;
    Frontier output_time;
  };

  void shape_as_scanned(Batch& batch) const;
  void run_from(size_t stage, Epoch input, const Emit& emit);
  Epoch run_stage(Stage& stage, Epoch input, const Emit& emit_part);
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
};

}  // namespace weir
