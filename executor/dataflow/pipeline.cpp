#include "executor/dataflow/pipeline.h"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "parser/value/text.h"
#include "parser/value/timestamp_text.h"

namespace weir {
namespace {

ColumnPtr row_numbers(const Batch& batch) {
  Column numbers(Storage::int64, batch.size);
  std::iota(numbers.values<int64_t>(), numbers.values<int64_t>() + batch.size,
            static_cast<int64_t>(batch.stamp.ordinal));
  return share(std::move(numbers));
}

}  // namespace

std::vector<std::string> PipelineCounters::notices_of_rows() const {
  std::vector<std::string> all = errors.notices();
  if (omissions.unfilled_windows > 0) {
    all.push_back(fmt::format("FILL adds at most 100000 windows to a gap, so it left out {} between {} and {}",
                              counted(omissions.unfilled_windows, "empty window"),
                              iso_timestamp(omissions.unfilled_from, {}), iso_timestamp(omissions.unfilled_until, {})));
  }
  return all;
}

std::vector<std::string> PipelineCounters::notices(std::string_view remedy) const {
  std::vector<std::string> all = notices_of_rows();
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
  terms_.now = std::max(terms_.now, rows.clock());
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
  if (stage.keyed && stage.keyed->postponed() != nullptr) return stage.output_time;
  return stage.keyed ? stage.keyed->step().output_time(stage.times) : least_of(stage.times);
}

Frontier Pipeline::restore(std::span<const Frontier> times, const PipelineCounters& counters) {
  counters_ = counters;
  for (const Frontier& time : times) terms_.now = std::max(terms_.now, time.clock);
  for (size_t input = 0; input < times.size(); ++input) deliver(readers_[input], {{}, times[input]});
  for (Stage& stage : stages_) {
    if (stage.keyed) stage.keyed->restore(stage.times);
    deliver(stage.readers, {{}, stage.output_time = time_after(stage)});
    stage.settled_times = stage.times;
    stage.has_news = false;
  }
  return stages_.back().output_time;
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

std::vector<Batch> Pipeline::take_late_rows() {
  if (!plan_.late) return {};
  const LateOutput& late = *plan_.late;
  return sorted_by(std::exchange(late_, {}), late.shape.in_arrival_order ? late.shape.key.back() : late.watermark,
                   means_.batch_rows);
}

Instant Pipeline::next_due(TimeBasis basis) const {
  Instant due = end_of_time;
  for (const Stage& stage : stages_) {
    if (stage.keyed && stage.keyed->step().basis == basis) due = std::min(due, stage.keyed->next_due());
  }
  return due;
}

bool Pipeline::holds_back() const {
  return std::ranges::any_of(stages_, [](const Stage& stage) { return stage.keyed && stage.keyed->holds_back(); });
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
