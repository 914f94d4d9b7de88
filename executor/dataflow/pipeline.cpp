#include "executor/dataflow/pipeline.h"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "parser/value/text.h"

namespace weir {
namespace {

/// Fewer rows than this cost less to handle than to share out.
constexpr size_t small_epoch_rows = 2048;

Output apply_all(std::span<const std::pair<std::unique_ptr<RowOperator>, Meter*>> steps, Batch input) {
  Output output;
  output.batches.push_back(std::move(input));
  for (size_t i = 0; i < steps.size() && !output.batches.empty(); ++i) {
    steps[i].second->time([&] {
      for (Batch& batch : std::exchange(output.batches, {})) steps[i].first->apply(std::move(batch), output);
    });
    steps[i].second->count(count_rows(output.batches));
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
std::vector<Batch> tidied(std::vector<Batch> batches, const Aggregate* aggregate, size_t batch_rows) {
  if (batches.size() < 2 || count_rows(batches) > small_epoch_rows) return batches;
  if (aggregate == nullptr || !aggregate->window.has_bounds()) return gather(batches, locate_rows(batches), batch_rows);
  return sorted_by(batches, aggregate->keys.size() + 1, batch_rows);
}

}  // namespace

std::vector<std::string> PipelineCounters::notices(std::string_view remedy) const {
  std::vector<std::string> all = errors.notices();
  if (late_rows > 0) all.push_back(fmt::format("{} left out; {}", counted(late_rows, "late row"), remedy));
  return all;
}

/// Rows that are numbered carry only their first number, so the column is made here, and only if it is read. They have
/// the columns that their stream had when they came, which may be more or fewer than the plan knows.
void Pipeline::shape_as_scanned(const PlanInput& input, Batch& batch) {
  if (!input.scan.is_result()) {
    const size_t width = input.scanned.size() - 1;
    for (size_t leaf = batch.columns.size(); leaf < width; ++leaf)
      batch.columns.push_back(input.scanned[leaf] ? null_column(input.leaves[leaf].type.storage(), batch.size)
                                                  : nullptr);
    batch.columns.resize(width);
    if (input.scanned.back()) batch.columns.push_back(row_numbers(batch));
  } else {
    // They would be there while the view is followed, and not while it is caught up with.
    batch.watermarks.clear();
  }
  batch.columns.resize(input.scanned.size());
  for (size_t leaf = 0; leaf < batch.columns.size(); ++leaf) {
    if (!input.scanned[leaf]) batch.columns[leaf].reset();
  }
}

void Pipeline::run(size_t input, Epoch rows, const Emit& emit) {
  const size_t count = count_rows(rows.batches);
  counters_.rows_in += count;
  scans_[input].count(count);
  for (Batch& batch : rows.batches) {
    shape_as_scanned(plan_.inputs[input], batch);
    if (batch.arrival == Instant{}) batch.arrival = rows.time.clock;
  }
  deliver(readers_[input], std::move(rows));
  run_from(0, emit);
}

void Pipeline::deliver(std::span<const std::pair<size_t, size_t>> readers, Epoch rows) {
  for (size_t i = 0; i < readers.size(); ++i) {
    Stage& stage = stages_[readers[i].first];
    std::vector<Batch>& waiting = stage.inlets[readers[i].second].waiting;
    if (i + 1 < readers.size()) {
      std::ranges::copy(rows.batches, std::back_inserter(waiting));
    } else {
      std::ranges::move(rows.batches, std::back_inserter(waiting));
    }
    stage.times[readers[i].second] = rows.time;
    stage.has_news = true;
  }
}

void Pipeline::run_from(size_t stage, const Emit& emit) {
  for (; stage < stages_.size(); ++stage) {
    if (!std::exchange(stages_[stage].has_news, false)) continue;
    std::vector<Batch> batches = run_stage(stages_[stage], [&](Epoch part) {
      pass_on(stage, std::move(part), emit);
      run_from(stage + 1, emit);
    });
    pass_on(stage, {std::move(batches), stages_[stage].output_time = time_after(stages_[stage])}, emit);
  }
}

void Pipeline::pass_on(size_t stage, Epoch rows, const Emit& emit) {
  if (stage + 1 < stages_.size()) return deliver(stages_[stage].readers, std::move(rows));
  for (const Batch& batch : rows.batches) {
    counters_.rows_out += batch.states.empty() ? batch.rows().size()
                                               : static_cast<size_t>(std::ranges::count_if(batch.rows(), [&](Row row) {
                                                   return batch.states[row] != RowState::retracted;
                                                 }));
  }
  emit(std::move(rows));
}

Frontier Pipeline::time_after(const Stage& stage) {
  if (stage.sorter && stage.sorter->is_full()) return Frontier::of_stream(end_of_time, stage.times[0].clock);
  return stage.keyed ? stage.keyed->step().output_time(stage.times) : least_of(stage.times);
}

Frontier Pipeline::restore(std::span<const Frontier> times, const PipelineCounters& counters) {
  counters_ = counters;
  for (size_t input = 0; input < times.size(); ++input) deliver(readers_[input], {{}, times[input]});
  for (Stage& stage : stages_) {
    if (stage.keyed) stage.keyed->restore(stage.times);
    deliver(stage.readers, {{}, stage.output_time = time_after(stage)});
    stage.has_news = false;
  }
  return stages_.back().output_time;
}

TaskRunner& Pipeline::runner_for(const Stage& stage, size_t rows) {
  constexpr size_t small_state_bytes = size_t{256} << 10U;
  if (rows >= small_epoch_rows) return pool_;
  return stage.keyed && stage.keyed->is_due(stage.times) && stage.keyed->state().bytes() > small_state_bytes ? pool_
                                                                                                             : inline_;
}

std::vector<Batch> Pipeline::run_stage(Stage& stage, const Emit& emit_part) {
  std::vector<Batch> input;
  std::vector<size_t> ports;
  for (size_t port = 0; port < stage.inlets.size(); ++port) {
    std::ranges::move(std::exchange(stage.inlets[port].waiting, {}), std::back_inserter(input));
    ports.resize(input.size(), port);
  }
  TaskRunner& runner = runner_for(stage, count_rows(input));
  std::vector<Output> outputs(input.size());
  std::vector<std::vector<KeyedBatch>> keyed(input.size());
  runner.run(outputs.size(), [&](size_t i) {
    outputs[i] = apply_all(stage.inlets[ports[i]].steps, std::move(input[i]));
    if (!stage.keyed) return;
    Meter& meter = meters_of(*stage.step).exchange;
    meter.count(count_rows(outputs[i].batches));
    const Exchange& exchange = stage.keyed->step().exchanges[ports[i]];
    for (Batch& batch : std::exchange(outputs[i].batches, {}))
      meter.time([&] { keyed[i].emplace_back(exchange.split(std::move(batch), outputs[i].errors)).port = ports[i]; });
  });
  std::vector<Batch> batches = collect(std::exchange(outputs, {}));
  if (stage.step == nullptr) return batches;

  Meter& meter = meters_of(*stage.step).own;
  if (stage.sorter) meter.time([&] { batches = stage.sorter->run(std::move(batches), stage.times[0].ended()); });
  if (stage.keyed) {
    std::vector<KeyedBatch> exchanged;
    for (std::vector<KeyedBatch>& some : keyed) std::ranges::move(some, std::back_inserter(exchanged));
    batches = run_keyed(stage, exchanged, runner, emit_part);
  }
  meter.count(count_rows(batches));
  return batches;
}

std::vector<Batch> Pipeline::run_keyed(Stage& stage, std::span<const KeyedBatch> input, TaskRunner& runner,
                                       const Emit& emit_part) {
  KeyedStage& keyed = *stage.keyed;
  Meter& meter = meters_of(*stage.step).own;
  std::vector<Output> outputs;
  if (!keyed.step().moves_rows && keyed.is_due(stage.times) && keyed.state().is_large()) {
    const auto drain = [&](std::vector<Batch> part) {
      meter.count(count_rows(part));
      emit_part({std::move(part), stage.output_time});
    };
    meter.time([&] { outputs = keyed.run_draining(input, stage.times, drain); });
  } else {
    MeteredRunner metered(runner, meter);
    outputs = keyed.run(input, stage.times, metered);
  }
  std::vector<Batch> batches = collect(std::move(outputs));
  if (keyed.step().moves_rows)
    std::ranges::stable_partition(batches, [](const Batch& batch) {
      return !batch.rows().empty() && batch.state(batch.rows()[0]) == RowState::retracted;
    });
  if (timeline_ && &stage == windowing_) timeline_->add(input, late_, stage.times[0].clock);
  if (keyed.step().passes_rows_on) return batches;
  return tidied(std::move(batches), stage.aggregate(), batch_rows_);
}

std::vector<OperatorWork> Pipeline::work() const {
  std::vector<OperatorWork> all(scans_.size());
  std::ranges::transform(scans_, all.begin(), &Meter::work);
  for (const auto& [exchange, own, stage] : meters_) {
    const bool is_aggregate = stage != nullptr && stage->aggregate() != nullptr;
    if (is_aggregate) all.push_back(exchange.work());
    OperatorWork& work = all.emplace_back(own.work());
    if (!is_aggregate) work.time += exchange.work().time;
    if (stage != nullptr && stage->keyed) work.state_bytes = stage->keyed->state().bytes();
  }
  all.push_back({all.back().rows_out});
  return all;
}

void Pipeline::keep_timeline() {
  if (windowing_ == nullptr) return;
  const bool judges_alone =
      plan_.late && plan_.late->sources.size() == 1 && plan_.late->sources[0].step == windowing_->step->id;
  timeline_ = std::make_unique<Timeline>(windowing_->aggregate()->window, judges_alone ? &*plan_.late : nullptr);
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
  const LateOutput& late = *plan_.late;
  return sorted_by(std::exchange(late_, {}), late.shape.in_arrival_order ? late.shape.key.back() : late.watermark,
                   batch_rows_);
}

Instant Pipeline::next_due(TimeBasis basis) const {
  Instant due = end_of_time;
  for (const Stage& stage : stages_) {
    if (stage.keyed && stage.keyed->step().basis == basis) due = std::min(due, stage.keyed->next_due());
  }
  return due;
}

Instant Pipeline::next_close() const {
  for (const Stage& stage : stages_) {
    const Instant close = stage.keyed ? stage.keyed->next_close() : end_of_time;
    if (close != end_of_time) return close;
  }
  return end_of_time;
}

std::optional<bool> Pipeline::has_session_from(Instant start) {
  for (Stage& stage : stages_) {
    if (stage.aggregate() != nullptr && stage.aggregate()->window.kind == WindowKind::session)
      return stage.keyed->has_session_from(start);
  }
  return std::nullopt;
}

std::vector<StateSpace*> Pipeline::state() const {
  std::vector<StateSpace*> spaces;
  for (const Stage& stage : stages_) {
    if (stage.keyed) spaces.push_back(&stage.keyed->state());
  }
  return spaces;
}

}  // namespace weir
