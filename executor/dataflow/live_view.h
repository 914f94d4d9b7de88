#pragma once

#include "executor/dataflow/pipeline.h"
#include "executor/result/result_table.h"
#include "executor/storage/commit.h"

namespace weir {

/// A continuous query with its results. One thread builds it up alone; after `Dataflow::join`, the dataflow's uses it.
class LiveView {
 public:
  /// With neither, it reads constants.
  struct Input {
    std::optional<StreamId> stream;
    std::shared_ptr<LiveView> view;
  };

  /// `pool` must outlive it.
  LiveView(std::shared_ptr<const PhysicalPlan> plan, Input input, TaskRunner& pool, size_t batch_rows,
           const StateHome& home);

  /// Hears the view's rows, or its late rows, for the views that read it.
  using Listener = std::function<void(Scan::Source, const Epoch&)>;

  /// An epoch is a `begin`, any number of `run`s and a `publish`. If one of them fails, the view stops.
  void begin(LogPosition position);
  void run(Epoch input, const Listener& listener = {});
  void publish(bool everything);

  /// Keeps within the memory budget, between epochs.
  void relieve();

  /// Its rows or late rows so far, and their frontier.
  std::pair<ResultTable::RowSource, Frontier> contents(Scan::Source which);
  ResultTable& result(Scan::Source which) { return which == Scan::Source::late ? *late_ : rows_; }

  /// Ends its readers, and frees its operators' state.
  void stop(const UserError& why);
  const std::optional<UserError>& failure() const { return failure_; }

  const PhysicalPlan& plan() const { return *plan_; }
  const Input& input() const { return input_; }
  /// The stream that it reads, at any remove.
  std::optional<StreamId> origin() const { return input_.view ? input_.view->origin() : input_.stream; }
  Frontier input_time() const { return input_time_; }

  /// Whether the clock closes its windows, or those of a view that it reads.
  bool follows_clock() const { return follows_clock_; }
  /// When it next needs an epoch although no input comes, by the recorded clock.
  Instant next_tick() const;
  /// Whether a rising watermark could change its rows.
  bool awaits_watermark() const { return pipeline_ && pipeline_->next_due(TimeBasis::event) != end_of_time; }
  Instant next_close() const { return pipeline_ ? pipeline_->next_close() : end_of_time; }

  const PipelineCounters& counters() const { return counters_; }
  size_t state_bytes() const;
  size_t result_bytes() { return rows_.state().bytes() + (late_ ? late_->state().bytes() : 0); }

  std::vector<StateSpace*> state();
  /// What is not in `state`.
  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  Frontier late_time() const;
  void guarded(const std::function<void()>& work);

  std::shared_ptr<const PhysicalPlan> plan_;
  Input input_;
  bool follows_clock_;
  std::unique_ptr<Pipeline> pipeline_;
  PipelineCounters counters_;
  ResultTable rows_;
  std::unique_ptr<ResultTable> late_;
  Frontier input_time_;
  Frontier output_time_;
  std::optional<UserError> failure_;
};

}  // namespace weir
