#include "executor/dataflow/pipeline.h"

#include <numeric>
#include <utility>

#include "executor/operator/row_operators.h"
#include "executor/window/window_time.h"
#include "parser/value/overloaded.h"

namespace weir {
namespace {

/// Fewer rows than this cost less to handle than to share out.
constexpr size_t small_epoch_rows = 2048;

Output apply_all(const std::vector<std::unique_ptr<RowOperator>>& operators, std::span<Meter> meters, Batch input) {
  Output output;
  output.batches.push_back(std::move(input));
  for (size_t i = 0; i < operators.size() && !output.batches.empty(); ++i) {
    meters[i].time([&] {
      for (Batch& batch : std::exchange(output.batches, {})) operators[i]->apply(std::move(batch), output);
    });
    meters[i].count(count_rows(output.batches));
  }
  return output;
}

ColumnPtr row_numbers(const Batch& batch) {
  Column numbers(Storage::int64, batch.size);
  std::iota(numbers.values<int64_t>(), numbers.values<int64_t>() + batch.size,
            static_cast<int64_t>(batch.stamp.ordinal));
  return share(std::move(numbers));
}

/// A small output comes as a few rows from each key group. It is cheap to put those in one batch, in order of time.
std::vector<Batch> tidied(std::vector<Batch> batches, const Aggregate& aggregate, size_t batch_rows) {
  if (batches.size() < 2 || count_rows(batches) > small_epoch_rows) return batches;
  if (!aggregate.window.has_bounds()) return gather(batches, locate_rows(batches), batch_rows);
  return sorted_by(batches, aggregate.keys.size() + 1, batch_rows);
}

}  // namespace

Pipeline::Pipeline(const PhysicalPlan& plan, TaskRunner& pool, size_t batch_rows, const StateHome& home)
    : plan_(plan), pool_(pool), batch_rows_(batch_rows) {
  for (const Step& step : plan.steps) {
    if (stages_.empty() || stages_.back().aggregate || stages_.back().sorter) stages_.emplace_back();
    Stage& stage = stages_.back();
    const LateOutput* late = plan.late && plan.late->step == step.id ? &*plan.late : nullptr;
    std::visit(Overloaded{
                   [](const Scan&) {},
                   [&](const Filter& filter) { stage.row_operators.push_back(make_filter(filter)); },
                   [&](const Project& project) { stage.row_operators.push_back(make_project(project)); },
                   [&](const AssignWindows& assign) {
                     stage.row_operators.push_back(make_assign_windows(assign, batch_rows));
                   },
                   [&](const Aggregate& aggregate) {
                     stage.aggregate =
                         std::make_unique<KeyedStage>(aggregate, late, batch_rows, home.below('a' + sortable(step.id)));
                   },
                   [&](const Sort& sort) { stage.sorter = std::make_unique<Sorter>(sort, batch_rows); },
               },
               step.operation);
    if (stage.aggregate && stage.aggregate->plan().window.has_bounds()) {
      windowing_ = stage.aggregate.get();
      windowing_late_ = late;
    }
  }
  for (Stage& stage : stages_)
    stage.meters = std::vector<Meter>(stage.row_operators.size() + (stage.aggregate ? 2 : stage.sorter ? 1 : 0));
}

/// Rows that are numbered carry only their first number, so the column is made here, and only if it is read. They have
/// the columns that their stream had when they came, which may be more or fewer than the plan knows.
void Pipeline::shape_as_scanned(Batch& batch) const {
  if (plan_.scan.source != Scan::Source::view && plan_.scan.source != Scan::Source::late) {
    const size_t width = plan_.scanned.size() - 1;
    for (size_t leaf = batch.columns.size(); leaf < width; ++leaf)
      batch.columns.push_back(plan_.scanned[leaf] ? null_column(plan_.scan_leaves[leaf].type.storage(), batch.size)
                                                  : nullptr);
    batch.columns.resize(width);
    if (plan_.scanned.back()) batch.columns.push_back(row_numbers(batch));
  }
  batch.columns.resize(plan_.scanned.size());
  for (size_t leaf = 0; leaf < batch.columns.size(); ++leaf) {
    if (!plan_.scanned[leaf]) batch.columns[leaf].reset();
  }
}

void Pipeline::run(Epoch input, const Emit& emit) {
  const size_t rows = count_rows(input.batches);
  counters_.rows_in += rows;
  scan_.count(rows);
  for (Batch& batch : input.batches) shape_as_scanned(batch);
  run_from(0, std::move(input), emit);
}

void Pipeline::run_from(size_t stage, Epoch input, const Emit& emit) {
  for (; stage < stages_.size(); ++stage) {
    input =
        run_stage(stages_[stage], std::move(input), [&](Epoch part) { run_from(stage + 1, std::move(part), emit); });
    stages_[stage].output_time = input.time;
  }
  for (const Batch& batch : input.batches) {
    counters_.rows_out += batch.states.empty() ? batch.rows().size()
                                               : static_cast<size_t>(std::ranges::count_if(batch.rows(), [&](Row row) {
                                                   return batch.states[row] != RowState::retracted;
                                                 }));
  }
  emit(std::move(input));
}

Frontier Pipeline::restore(Frontier time, const PipelineCounters& counters) {
  counters_ = counters;
  for (Stage& stage : stages_) {
    if (!stage.aggregate) continue;
    stage.aggregate->restore(time);
    time = stage.output_time = output_frontier(stage.aggregate->plan(), time);
  }
  return time;
}

bool Pipeline::closes_windows(const Stage& stage, Frontier time) {
  return stage.aggregate && window_frontier(stage.aggregate->plan(), time).watermark >= stage.aggregate->next_due();
}

TaskRunner& Pipeline::runner_for(const Stage& stage, const Epoch& input) {
  constexpr size_t small_state_bytes = size_t{256} << 10U;
  if (count_rows(input.batches) >= small_epoch_rows) return pool_;
  return closes_windows(stage, input.time) && stage.aggregate->state().bytes() > small_state_bytes ? pool_ : inline_;
}

Epoch Pipeline::run_stage(Stage& stage, Epoch input, const Emit& emit_part) {
  TaskRunner& runner = runner_for(stage, input);
  std::vector<Output> outputs(input.batches.size());
  std::vector<std::vector<KeyedBatch>> keyed(input.batches.size());
  runner.run(outputs.size(), [&](size_t i) {
    outputs[i] = apply_all(stage.row_operators, stage.meters, std::move(input.batches[i]));
    if (!stage.aggregate) return;
    Meter& exchange = stage.meters[stage.row_operators.size()];
    exchange.count(count_rows(outputs[i].batches));
    for (Batch& batch : std::exchange(outputs[i].batches, {}))
      exchange.time(
          [&] { keyed[i].push_back(stage.aggregate->exchange().split(std::move(batch), outputs[i].errors)); });
  });
  std::vector<Batch> batches = collect(std::exchange(outputs, {}));

  if (stage.sorter) {
    stage.meters.back().time([&] { batches = stage.sorter->run(std::move(batches), input.time.ended()); });
    stage.meters.back().count(count_rows(batches));
    return {std::move(batches),
            stage.sorter->is_full() ? Frontier::of_stream(end_of_time, input.time.clock) : input.time};
  }
  if (!stage.aggregate) return {std::move(batches), input.time};

  std::vector<KeyedBatch> exchanged;
  for (std::vector<KeyedBatch>& some : keyed) std::ranges::move(some, std::back_inserter(exchanged));
  return run_aggregate(stage, exchanged, input.time, runner, emit_part);
}

Epoch Pipeline::run_aggregate(Stage& stage, std::span<const KeyedBatch> input, Frontier time, TaskRunner& runner,
                              const Emit& emit_part) {
  KeyedStage& aggregate = *stage.aggregate;
  Meter& meter = stage.meters.back();
  std::vector<Output> outputs;
  if (closes_windows(stage, time) && aggregate.state().is_large()) {
    const auto drain = [&](std::vector<Batch> part) {
      meter.count(count_rows(part));
      emit_part({std::move(part), stage.output_time});
    };
    meter.time([&] { outputs = aggregate.run_draining(input, time, drain); });
  } else {
    MeteredRunner metered(runner, meter);
    outputs = aggregate.run(input, time, metered);
  }
  std::vector<Batch> batches = collect(std::move(outputs));
  meter.count(count_rows(batches));
  if (timeline_ && &aggregate == windowing_) timeline_->add(input, late_, time.clock);
  return {tidied(std::move(batches), aggregate.plan(), batch_rows_), output_frontier(aggregate.plan(), time)};
}

std::vector<OperatorWork> Pipeline::work() const {
  std::vector<OperatorWork> all{scan_.work()};
  for (const Stage& stage : stages_) {
    for (const Meter& meter : stage.meters) all.push_back(meter.work());
    if (stage.aggregate) all.back().state_bytes = stage.aggregate->state().bytes();
  }
  all.push_back({all.back().rows_out});
  return all;
}

void Pipeline::keep_timeline() {
  if (windowing_ != nullptr) timeline_ = std::make_unique<Timeline>(windowing_->plan().window, windowing_late_);
}

std::vector<Batch> Pipeline::collect(std::vector<Output> outputs) {
  std::vector<Batch> batches;
  for (Output& output : outputs) {
    std::ranges::move(output.batches, std::back_inserter(batches));
    std::ranges::move(output.late, std::back_inserter(late_));
    counters_.late_rows += output.late_rows;
    counters_.errors.add(output.errors);
  }
  return batches;
}

std::vector<Batch> Pipeline::take_late_rows() {
  if (!plan_.late) return {};
  return sorted_by(std::exchange(late_, {}), plan_.late->shape.key.back(), batch_rows_);
}

bool Pipeline::is_full() const {
  return std::ranges::any_of(stages_, [](const Stage& stage) { return stage.sorter && stage.sorter->is_full(); });
}

Instant Pipeline::next_due(TimeBasis basis) const {
  Instant due = end_of_time;
  for (const Stage& stage : stages_) {
    if (stage.aggregate && stage.aggregate->plan().basis == basis) due = std::min(due, stage.aggregate->next_due());
  }
  return due;
}

Instant Pipeline::next_close() const {
  for (const Stage& stage : stages_) {
    const Instant close = stage.aggregate ? stage.aggregate->next_close() : end_of_time;
    if (close != end_of_time) return close;
  }
  return end_of_time;
}

std::optional<bool> Pipeline::has_session_from(Instant start) {
  for (Stage& stage : stages_) {
    if (stage.aggregate && stage.aggregate->plan().window.kind == WindowKind::session)
      return stage.aggregate->has_session_from(start);
  }
  return std::nullopt;
}

std::vector<StateSpace*> Pipeline::state() const {
  std::vector<StateSpace*> spaces;
  for (const Stage& stage : stages_) {
    if (stage.aggregate) spaces.push_back(&stage.aggregate->state());
  }
  return spaces;
}

}  // namespace weir
