#include "executor/operator/sorter.h"

#include <utility>

namespace weir {

std::vector<Batch> Sorter::run(std::vector<Batch> input, bool ended) {
  if (sort_.keys.empty()) return first_rows(std::move(input));
  std::ranges::move(input, std::back_inserter(held_));
  if (ended || count_rows(held_) / 2 > remaining_) sort_held();
  return ended ? std::exchange(held_, {}) : std::vector<Batch>{};
}

std::vector<Batch> Sorter::first_rows(std::vector<Batch> input) {
  std::vector<Batch> output;
  for (Batch& batch : input) {
    if (remaining_ == 0) break;
    const Rows kept = batch.rows().first(std::min(remaining_, batch.rows().size()));
    remaining_ -= kept.size();
    batch.selection = std::vector(kept.begin(), kept.end());
    output.push_back(std::move(batch));
  }
  return output;
}

void Sorter::sort_held() {
  std::vector<RowLocation> rows = locate_rows(held_);
  const auto before = [this](RowLocation a, RowLocation b) { return comes_before(a, b); };
  if (remaining_ < rows.size()) {
    std::ranges::nth_element(rows, rows.begin() + static_cast<ptrdiff_t>(remaining_), before);
    rows.resize(remaining_);
  }
  std::ranges::sort(rows, before);
  held_ = gather(held_, rows, batch_rows_);
}

bool Sorter::comes_before(RowLocation a, RowLocation b) const {
  for (const SortKey& key : sort_.keys) {
    const Column& left = *held_[a.batch].columns[key.leaf];
    const Column& right = *held_[b.batch].columns[key.leaf];
    if (left.is_null(a.row) != right.is_null(b.row)) return left.is_null(a.row) == key.nulls_first;
    if (left.is_null(a.row)) continue;
    const int order = left.visit([&]<class T>(const T* values) {
      const T other = right.values<T>()[b.row];
      return sorts_before(values[a.row], other) ? -1 : sorts_before(other, values[a.row]) ? 1 : 0;
    });
    if (order != 0) return (order < 0) != key.descending;
  }
  return false;
}

}  // namespace weir
