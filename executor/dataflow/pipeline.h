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

  /// The latest reading of the clock that it has.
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

  /// What is wrong with the rows, or missing from them.
  std::vector<std::string> notices_of_rows() const;
  /// The same, and how many rows were late. `remedy` is for late rows.
  std::vector<std::string> notices(std::string_view remedy) const;
};

/// Runs a physical plan an epoch at a time. Each stage is a set of tasks, and ends before the next begins.
/// For one thread at a time.
class Pipeline {
 public:
  /// The names of the steps' state all start with this.
  static constexpr char owner_prefix = 'a';

  /// What it runs with. `pool` must outlive it.
  struct Means {
    TaskRunner& pool;
    size_t batch_rows = max_batch_rows;
    StateHome home{};
    /// It is checked between batches, and `run` throws its reason.
    Cancellation cancellation{};
    /// If set, it is called whenever a step has more on disk, and may throw.
    std::function<void()> on_spill{};
    /// Whether its rows are needed only once its inputs have ended. See `PostponedInput`.
    bool may_postpone = false;
    /// A limit of its own, beside the budget of `home`. It keeps the rows between its steps well under that.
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

  /// They hold for the following runs. The clock also moves on with the rows.
  void set_terms(EpochTerms terms) { terms_ = {std::max(terms_.now, terms.now), terms.may_hold_back}; }
  /// Whether a step has held changes back.
  bool holds_back() const;

  /// Takes up the state of a checkpoint, at which the inputs had come to `times`. Returns the frontier of the output.
  Frontier restore(std::span<const Frontier> times, const PipelineCounters& counters);

  /// The late rows since the last call, in order of arrival, if the plan keeps them.
  std::vector<Batch> take_late_rows();

  /// Whether a `LIMIT` has been met, so that no further input matters.
  bool is_full() const { return stages_.back().output_time.ended(); }

  /// When the windows that follow `basis` next have work to do with no further rows.
  Instant next_due(TimeBasis basis) const;
  /// The end of the next window to close, in the first stage that has one open.
  Instant next_close() const;

  /// Whether a session that starts by `start` is not yet forgotten; nothing if it makes no sessions. Slow.
  std::optional<bool> has_session_from(Instant start);

  std::vector<StateSpace*> state() const;
  const PipelineCounters& counters() const { return counters_; }
  /// In the order of `describe_operators`. The scans and the output are not its own work, and have no time.
  std::vector<OperatorWork> work() const;

  /// The last step whose windows have bounds, or null.
  const Aggregate* windowing_step() const { return windowing_ != nullptr ? windowing_->aggregate() : nullptr; }
  /// If there is one: the watermark that has reached it, and the seal that it has passed on.
  Frontier windowing_time() const { return {windowing_->times[0].watermark, windowing_->output_time.seal}; }
  /// Starts to sample that step's input, if there is one.
  void keep_timeline();
  const Timeline* timeline() const { return timeline_.get(); }

 private:
  /// One input of a stage, with the steps on its way there that need no state.
  struct Inlet {
    std::vector<std::pair<std::unique_ptr<RowOperator>, Meter*>> steps{};
    std::vector<Batch> waiting{};
  };

  /// Ends with a step that has state or several inputs, or whose rows go several ways, or that is the last.
  struct Stage {
    std::vector<Inlet> inlets;
    /// One an inlet.
    std::vector<Frontier> times;
    bool has_news = false;

    /// Null if it ends with no step of its own.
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
  /// Each comes after those that it reads.
  std::deque<Stage> stages_;
  /// For each input.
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
