#pragma once

#include "executor/dataflow/held_rows.h"
#include "executor/dataflow/keyed_stage.h"
#include "executor/dataflow/meter.h"
#include "executor/dataflow/timeline.h"
#include "executor/operator/sorter.h"
#include "executor/platform/cancellation.h"
#include "executor/storage/stored_registry.h"

namespace weir {

/// The rows on one edge in one epoch, and how far time has come after them.
struct Epoch {
  std::vector<Batch> batches;
  Frontier time;

  /// Returns the later of the frontier's clock and the arrival of the last batch.
  Instant clock() const {
    return batches.empty() || batches.back().arrival == Instant{} ? time.clock
                                                                  : std::max(time.clock, batches.back().arrival);
  }
};

struct PipelineCounters {
  uint64_t rows_in = 0;
  uint64_t rows_out = 0;
  uint64_t late_rows = 0;
  ValueErrors errors;
  Omissions omissions;

  /// Returns notices about values that became NULL and windows that `FILL` left out.
  std::vector<std::string> notices_of_rows() const;
  /// Like `notices_of_rows`, and adds a notice about late rows that ends with `remedy`.
  std::vector<std::string> notices(std::string_view remedy) const;
};

/// Runs a physical plan an epoch at a time. Each stage is a set of tasks, and ends before the next begins.
/// For one thread at a time.
class Pipeline {
 public:
  /// The names of the steps' state all start with this.
  static constexpr char owner_prefix = 'a';

  /// The resources that a pipeline runs with. `pool` must outlive the pipeline.
  struct Means {
    TaskRunner& pool;
    size_t batch_rows = max_batch_rows;
    StateHome home{};
    /// This is checked between batches, and `run` throws its reason.
    Cancellation cancellation{};
    /// If set, this is called after a step that has spilled to disk takes more rows. It may throw.
    std::function<void()> on_spill{};
    /// Whether its rows are needed only once its inputs have ended. See `PostponedInput`.
    bool may_postpone = false;
    /// The pipeline's own memory limit, beside the budget of `home`. The rows between its steps are kept well under it.
    size_t memory_bytes = SIZE_MAX;
  };

  /// `plan` must outlive it. `owners` names the state of each step that has some. Without it, those steps are numbered
  /// in their order.
  Pipeline(const PhysicalPlan& plan, Means means, std::span<const std::string> owners = {});

  /// One for each step that has state.
  const std::vector<StateSignature>& signatures() const { return signatures_; }
  /// Returns the `owners` under which this pipeline would find the `stored` state, or nothing if that does not fit it.
  std::optional<std::vector<std::string>> owners_in(std::vector<StateSignature> stored) const;

  using Emit = std::function<void(Epoch)>;

  /// Takes rows of one of the plan's inputs, and calls `emit` with the output. An output too large for memory comes in
  /// parts, and only the last moves time on. The earlier parts may come on one of the pool's threads, one at a time.
  void run(size_t input, Epoch rows, const Emit& emit);

  /// Sets the terms for the following runs. Their clock also moves on with the arrival of rows.
  void set_terms(EpochTerms terms) { terms_ = {std::max(terms_.now, terms.now), terms.may_hold_back}; }
  /// Whether a step has held changes back.
  bool holds_back() const;

  /// Loads the state of a checkpoint, at which the inputs had come to `times`. Returns the frontier of the output.
  Frontier restore(std::span<const Frontier> times, const PipelineCounters& counters);

  /// The late rows since the last call, in order of arrival, if the plan keeps them.
  std::vector<Batch> take_late_rows();

  /// Whether a `LIMIT` has been met, so that no further input matters.
  bool is_full() const { return stages_.back().output_time.ended(); }

  /// When the windows that follow `basis` next have work to do with no further rows.
  Instant next_due(TimeBasis basis) const;
  /// The end of the next window to close, in the first stage that has one open.
  Instant next_close() const;

  /// Whether a session that starts by `start` is still in the state. Returns nothing if the plan has no sessions. It is
  /// slow.
  std::optional<bool> has_session_from(Instant start);

  std::vector<StateSpace*> state() const;
  const PipelineCounters& counters() const { return counters_; }
  /// Returns each operator's work, in the order of `describe_operators`. The scans and the output have no time, because
  /// the pipeline does not run them.
  std::vector<OperatorWork> work() const;

  /// The last step whose windows have bounds, or null.
  const Aggregate* windowing_step() const { return windowing_ != nullptr ? windowing_->aggregate() : nullptr; }
  /// Returns the watermark that has reached the `windowing_step`, and the seal that it has passed on. There must be
  /// such a step.
  Frontier windowing_time() const { return {windowing_->times[0].watermark, windowing_->output_time.seal}; }
  /// Starts to sample the input of the `windowing_step`, if there is one.
  void keep_timeline();
  const Timeline* timeline() const { return timeline_.get(); }

 private:
  /// One input of a stage, with the steps on its way there that need no state.
  struct Inlet {
    std::vector<std::pair<std::unique_ptr<RowOperator>, Meter*>> steps{};
    std::vector<Batch> waiting{};
  };

  /// Steps that run together. A stage ends with a step that has state, has several inputs, has several readers, or is
  /// the last.
  struct Stage {
    std::vector<Inlet> inlets;
    /// The frontier of each inlet.
    std::vector<Frontier> times;
    bool has_news = false;

    /// Null if the stage has only the stateless steps of its inlet.
    const Step* step = nullptr;
    std::unique_ptr<KeyedStage> keyed{};
    std::unique_ptr<Sorter> sorter{};
    Frontier output_time{};
    /// The stages and inlets that its rows go to.
    std::vector<std::pair<size_t, size_t>> readers{};
    /// The `times` of its last run.
    std::vector<Frontier> settled_times = times;
    /// How many rows of input it takes at once, so that what they turn into fits in memory.
    size_t rows_at_once = SIZE_MAX;

    const Aggregate* aggregate() const { return step != nullptr ? std::get_if<Aggregate>(&step->operation) : nullptr; }
  };

  struct StepMeters {
    Meter exchange;
    Meter own;
    const Stage* stage = nullptr;
  };

  class Builder;
  class StageRun;

  static void shape_as_scanned(const PlanInput& input, Batch& batch);
  void deliver(std::span<const std::pair<size_t, size_t>> readers, Epoch rows);
  void run_from(size_t stage, const Emit& emit);
  void pass_on(size_t stage, Epoch rows, const Emit& emit);
  std::vector<Batch> run_stage(Stage& stage, const Emit& emit_part);
  static Frontier time_after(const Stage& stage);
  StepMeters& meters_of(const Step& step) { return meters_[static_cast<size_t>(&step - plan_.steps.data())]; }

  const PhysicalPlan& plan_;
  Means means_;
  HeldRows::Bounds bounds_;
  /// Each stage comes after the stages that it reads.
  std::deque<Stage> stages_;
  /// For each input, the stages and inlets that its rows go to.
  std::vector<std::vector<std::pair<size_t, size_t>>> readers_;
  std::vector<StateSignature> signatures_;
  std::vector<Meter> scans_;
  std::vector<StepMeters> meters_;
  std::vector<Batch> late_;
  PipelineCounters counters_;
  EpochTerms terms_;
  const Stage* windowing_ = nullptr;
  std::unique_ptr<Timeline> timeline_;
};

}  // namespace weir
