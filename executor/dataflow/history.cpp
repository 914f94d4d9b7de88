#include "executor/dataflow/history.h"

#include <utility>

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

}  // namespace

int64_t History::boundary_for(const PhysicalPlan& plan, const InputGap& gap, bool follows_clock) {
  if (plan.output.in_arrival_order) return static_cast<int64_t>(gap.rows) - 1;
  const Instant latest = follows_clock && plan.scan.source != Scan::Source::view ? gap.arrival : gap.event_time;
  return micros_of(is_finite(latest) ? latest + reach_of(plan) : latest);
}

void History::keep_own(std::vector<Batch>& batches) const {
  select_rows(batches, succession_leaf(shape_), [this](int64_t value, RowState) { return value > boundary_; });
}

std::vector<Batch> History::adopt(std::vector<Batch> batches, const Shape& old, const Succession& succession) const {
  select_rows(batches, succession_leaf(old), [this](int64_t value, RowState state) {
    return value <= boundary_ && (shape_.retracts || state == RowState::final);
  });
  for (Batch& batch : batches) {
    const std::vector<ColumnPtr> columns = std::exchange(batch.columns, {});
    for (size_t leaf = 0; leaf < shape_.leaves.size(); ++leaf) {
      const std::optional<size_t> source = succession.sources[leaf];
      batch.columns.push_back(source ? columns[*source]
                              : old.window && shape_.traits[leaf].role == WindowRole::time
                                  ? window_times(*columns[old.window->end])
                                  : null_column(shape_.leaves[leaf].type.storage(), batch.size));
    }
  }
  return batches;
}

}  // namespace weir
