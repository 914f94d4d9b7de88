#include "executor/dataflow/history.h"

#include <utility>

#include "executor/window/window_grid.h"
#include "executor/window/window_time.h"

namespace weir {
namespace {

template <class Keeps>
void select_rows(std::vector<Batch>& batches, size_t leaf, Keeps keeps) {
  for (Batch& batch : batches) {
    const auto* values = batch.columns[leaf]->values<int64_t>();
    std::vector<Row> rows;
    std::ranges::copy_if(batch.rows(), std::back_inserter(rows),
                         [&](Row row) { return keeps(values[row], batch.state(row)); });
    if (rows.size() < batch.rows().size()) batch.selection = std::move(rows);
  }
  std::erase_if(batches, [](const Batch& batch) { return batch.rows().empty(); });
}

ColumnPtr window_times(const Column& ends) {
  Column times(Storage::int64, ends.size());
  for (const Row row : all_rows(ends.size())) times.set(row, ends.values<int64_t>()[row] - window_time_lag.count());
  return share(std::move(times));
}

std::vector<Batch> reshaped(std::vector<Batch> batches, const Shape& from, const Shape& to,
                            std::span<const std::optional<size_t>> sources) {
  for (Batch& batch : batches) {
    const std::vector<ColumnPtr> columns = std::exchange(batch.columns, {});
    for (size_t leaf = 0; leaf < to.leaves.size(); ++leaf) {
      const std::optional<size_t> source = sources[leaf];
      batch.columns.push_back(source ? columns[*source]
                              : from.window && to.traits[leaf].role == WindowRole::time
                                  ? window_times(*columns[from.window->end])
                                  : null_column(to.leaves[leaf].type.storage(), batch.size));
    }
  }
  return batches;
}

}  // namespace

int64_t History::boundary_for(const PhysicalPlan& plan, const InputGap& gap, bool follows_clock) {
  if (plan.output.in_arrival_order) return static_cast<int64_t>(gap.rows) - 1;
  const Instant latest =
      follows_clock && plan.inputs[0].scan.source != Scan::Source::view ? gap.arrival : gap.event_time;
  return micros_of(is_finite(latest) ? latest + reach_of(plan) : latest);
}

History::History(const PhysicalPlan& plan, int64_t boundary)
    : plan_(plan), boundary_(boundary), late_boundary_(boundary) {
  const std::optional<RowWindow>& window = plan.output.window;
  if (!plan.late || !window || window->spec.kind == WindowKind::session || !is_finite(instant_at(boundary))) return;
  const WindowGrid grid(window->spec);
  late_boundary_ = micros_of(grid.bounds(grid.slice_at(instant_at(boundary)).last + 1).start) - 1;
}

void History::keep_own(Scan::Source which, std::vector<Batch>& batches) const {
  if (which == Scan::Source::late && plan_.late)
    return select_rows(batches, plan_.late->time, [this](int64_t time, RowState) { return time > late_boundary_; });
  select_rows(batches, succession_leaf(plan_.output), [this](int64_t value, RowState) { return value > boundary_; });
}

void History::check_can_show(const Batch& rows, const PhysicalPlan& old) const {
  const auto* starts = rows.columns[succession_leaf(old.output)]->values<int64_t>();
  const auto would_vanish = [&](Row row) { return rows.state(row) == RowState::closed && starts[row] <= boundary_; };
  if (plan_.output.retracts || std::ranges::none_of(rows.rows(), would_vanish)) return;
  throw UserError(ErrorCode::invalid,
                  "late rows can still correct windows that have lost input, and the new view could not show that", {},
                  "give it some ALLOWED LATENESS or EMIT CHANGES, or wait until those windows are final");
}

std::vector<Batch> History::adopt(Scan::Source which, std::vector<Batch> batches, const PhysicalPlan& old,
                                  const Succession& succession) const {
  if (which != Scan::Source::late) {
    select_rows(batches, succession_leaf(old.output), [this](int64_t value, RowState state) {
      return value <= boundary_ && (plan_.output.retracts || state == RowState::final);
    });
    return reshaped(std::move(batches), old.output, plan_.output, succession.sources);
  }
  if (!old.late || !plan_.late) return {};
  select_rows(batches, old.late->time, [this](int64_t time, RowState) { return time <= late_boundary_; });
  return reshaped(std::move(batches), old.late->shape, plan_.late->shape, succession.late_sources);
}

}  // namespace weir
