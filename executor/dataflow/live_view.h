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
  LiveView(std::shared_ptr<const PhysicalPlan> plan, Input input, TaskRunner& pool, size_t batch_rows);

  /// What one epoch gave, for the views that read this one.
  struct Produced {
    Epoch rows;
    Epoch late;
  };

  /// Runs an epoch, without publishing. If that fails, the view stops.
  Produced run(Epoch input);
  void publish(LogPosition position, bool everything);

  /// Its rows or late rows so far, as one epoch.
  Epoch contents(Scan::Source which) const;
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
  size_t state_bytes() const { return pipeline_ ? pipeline_->state_bytes() : 0; }
  size_t result_bytes() const { return rows_.bytes() + (late_ ? late_->bytes() : 0); }

 private:
  Frontier late_time() const;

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
