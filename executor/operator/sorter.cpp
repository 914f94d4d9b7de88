#include "executor/operator/sorter.h"

#include <iterator>

#include "executor/expression/packing.h"
#include "executor/operator/stored_rows.h"

namespace weir {

Sorter::Sorter(const Sort& sort, const StepPlace& place, const StateHome& home, size_t most_bytes)
    : sort_(sort),
      place_(place),
      most_bytes_(most_bytes),
      remaining_(sort.limit ? sort.offset + *sort.limit : SIZE_MAX),
      to_skip_(sort.offset),
      room_(home.budget()) {
  if (home.store) runs_.emplace(home.store->scratch());
}

void Sorter::run(std::vector<Batch> input, bool ended, Output& out) {
  if (sort_.keys.empty()) return give(first_rows(std::move(input)), out);
  // Sorting makes a copy, and a list of the rows.
  const auto room_for = [](std::span<const Batch> rows) {
    return 2 * count_bytes(rows) + count_rows(rows) * sizeof(RowLocation);
  };
  size_t bytes = room_.bytes() + room_for(input);
  std::ranges::move(input, std::back_inserter(held_));
  if (sort_.limit && count_rows(held_) / 2 > remaining_) {
    sort_held(out);
    bytes = room_for(held_);
  }
  if (runs_ && (bytes > most_bytes_ || !room_.try_resize(bytes) || (ended && records_))) spill(out);
  if (!ended) return;
  if (records_) return give_spilled(out);
  sort_held(out);
  give(std::exchange(held_, {}), out);
}

void Sorter::give(std::vector<Batch> rows, Output& out) {
  for (Batch& batch : rows) {
    const size_t skipped = std::min(to_skip_, batch.rows().size());
    to_skip_ -= skipped;
    if (skipped > 0)
      batch.selection = std::vector(batch.rows().begin() + static_cast<ptrdiff_t>(skipped), batch.rows().end());
  }
  std::erase_if(rows, [](const Batch& batch) { return batch.rows().empty(); });
  out.give(std::move(rows));
}

void Sorter::spill(Output& out) {
  if (held_.empty()) return;
  if (!records_) {
    for (size_t leaf = 0; leaf < held_[0].columns.size(); ++leaf) {
      if (held_[0].columns[leaf]) spilled_.kept.push_back(leaf);
    }
    records_ = compile(ranked_record(rankings_of(sort_.keys), kept_columns(spilled_, place_.input_leaves())));
  }
  sort_held(out);
  const auto fill = [&](const SortedRuns::Visitor& write) {
    for (Batch& batch : std::exchange(held_, {})) {
      for (const size_t leaf : spilled_.kept) {
        if (!batch.columns[leaf])
          batch.columns[leaf] = null_column(place_.input_leaves()[leaf].type.storage(), batch.size);
      }
      const ColumnPtr records = records_->evaluate(batch, batch.rows(), out.errors);
      batch = Batch{records->size()};
      for (const Row row : batch.rows()) {
        const std::string_view record = records->values<std::string_view>()[row];
        const std::string_view values = values_of_record(record);
        write({record.begin(), values.begin()}, values);
      }
      out.yield();
    }
  };
  runs_->add(fill, [&out] { out.yield(); });
  room_.resize(0);
}

void Sorter::give_spilled(Output& out) {
  constexpr size_t bytes_at_once = size_t{256} << 10U;
  StoredRowWriter writer(spilled_, place_.input_leaves(), place_.batch_rows);
  size_t bytes = 0;
  runs_->read([&](std::string_view /*key*/, std::string_view values) {
    if (remaining_ == 0) return false;
    --remaining_;
    writer.add(values, RowState::final);
    bytes += values.size() + 1;
    if (bytes < bytes_at_once) return true;
    give(writer.take(), out);
    bytes = 0;
    return true;
  });
  remaining_ = 0;
  give(writer.take(), out);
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

void Sorter::sort_held(Output& out) {
  std::vector<RowLocation> rows = locate_rows(held_);
  uint16_t comparisons = 0;
  const auto before = [&](RowLocation a, RowLocation b) {
    if (++comparisons == 0) out.yield();
    return comes_before(a, b);
  };
  if (remaining_ < rows.size()) {
    std::ranges::nth_element(rows, rows.begin() + static_cast<ptrdiff_t>(remaining_), before);
    rows.resize(remaining_);
  }
  std::ranges::sort(rows, before);
  held_ = gather(held_, rows, place_.batch_rows);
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
  // Ties keep their order, as they do on disk.
  return std::pair{a.batch, a.row} < std::pair{b.batch, b.row};
}

}  // namespace weir
