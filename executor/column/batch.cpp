#include "executor/column/batch.h"

#include <numeric>

#include "executor/column/byte_codec.h"

namespace weir {
namespace {

constexpr auto identity = [] {
  std::array<Row, max_batch_rows> rows{};
  std::iota(rows.begin(), rows.end(), Row{0});
  return rows;
}();

Batch gather_one(std::span<const Batch> batches, std::span<const RowLocation> locations) {
  std::vector<Row> rows;
  Batch result{locations.size()};
  for (const RowLocation& location : locations) {
    const RowState state = batches[location.batch].state(location.row);
    if (state != RowState::final) {
      result.states.resize(result.size);
      result.states[rows.size()] = state;
    }
    rows.push_back(location.row);
  }
  const Batch& model = batches[locations[0].batch];
  result.columns.resize(model.columns.size());
  for (size_t i = 0; i < model.columns.size(); ++i) {
    if (!model.columns[i]) continue;
    Column column(model.columns[i]->storage(), result.size);
    for (size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
      while (end < rows.size() && locations[end].batch == locations[begin].batch) ++end;
      column.gather_from(*batches[locations[begin].batch].columns[i], Rows(rows).subspan(begin, end - begin),
                         static_cast<Row>(begin));
    }
    result.columns[i] = share(std::move(column));
  }
  return result;
}

}  // namespace

Frontier least_of(std::span<const Frontier> times) {
  Frontier least = times[0];
  for (const Frontier& time : times.subspan(1))
    least = {std::min(least.watermark, time.watermark), std::min(least.seal, time.seal),
             std::max(least.clock, time.clock)};
  return least;
}

Rows Batch::rows() const { return selection ? Rows(*selection) : all_rows(size); }

Rows all_rows(size_t count) { return Rows(identity).first(count); }

size_t count_rows(std::span<const Batch> batches) {
  size_t count = 0;
  for (const Batch& batch : batches) count += batch.rows().size();
  return count;
}

void check_values(const Batch& batch, const Schema& leaves) {
  for (size_t leaf = 0; leaf < std::min(batch.columns.size(), leaves.size()); ++leaf) {
    const Column& column = *batch.columns[leaf];
    const SqlType& type = leaves[leaf].type;
    if (column.storage() != type.storage()) throw DamagedRecord();
    if (!type.is_temporal()) continue;
    // A window's bound may lie beyond the years that input can have.
    const int64_t most =
        (micros_of(latest_timestamp) + 2 * longest_interval.count()) / (type.is(TypeKind::date) ? micros_per_day : 1);
    for (const Row row : batch.rows()) {
      const int64_t value = column.values<int64_t>()[row];
      if (!column.is_null(row) && (value > most || value < -most)) throw DamagedRecord();
    }
  }
}

size_t count_bytes(std::span<const Batch> batches) {
  size_t bytes = 0;
  for (const Batch& batch : batches) {
    for (const ColumnPtr& column : batch.columns) bytes += column ? column->bytes() : 0;
  }
  return bytes;
}

std::vector<RowLocation> locate_rows(std::span<const Batch> batches) {
  std::vector<RowLocation> locations;
  locations.reserve(count_rows(batches));
  for (uint32_t batch = 0; batch < batches.size(); ++batch) {
    for (const Row row : batches[batch].rows()) locations.push_back({batch, row});
  }
  return locations;
}

std::vector<Batch> gather(std::span<const Batch> batches, std::span<const RowLocation> rows, size_t batch_rows) {
  std::vector<Batch> result;
  for (size_t first = 0; first < rows.size(); first += batch_rows) {
    result.push_back(gather_one(batches, rows.subspan(first, std::min(batch_rows, rows.size() - first))));
  }
  return result;
}

Batch repeated_rows(const Batch& batch, Rows rows) {
  Batch result{.size = rows.size(), .stamp = batch.stamp, .arrival = batch.arrival};
  for (const ColumnPtr& column : batch.columns)
    result.columns.push_back(column ? gather_borrowing(column, rows) : nullptr);
  WatermarkCursor watermarks(batch);
  for (const Row row : result.rows()) {
    note_watermark(result.watermarks, row, watermarks.before(rows[row]));
    if (!batch.states.empty()) result.states.push_back(batch.states[rows[row]]);
  }
  return result;
}

std::vector<Batch> sorted_by(std::span<const Batch> batches, size_t column, size_t batch_rows) {
  std::vector<RowLocation> rows = locate_rows(batches);
  std::ranges::stable_sort(
      rows, {}, [&](RowLocation at) { return batches[at.batch].columns[column]->values<int64_t>()[at.row]; });
  return gather(batches, rows, batch_rows);
}

std::vector<Batch> batches_of(const Schema& leaves, std::span<const std::vector<Value>> rows) {
  std::vector<Batch> batches;
  for (size_t first = 0; first < rows.size(); first += max_batch_rows) {
    Batch& batch = batches.emplace_back(Batch{std::min(max_batch_rows, rows.size() - first)});
    batch.stamp.ordinal = first;
    for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
      Column column(leaves[leaf].type.storage(), batch.size);
      for (const Row& row : all_rows(batch.size)) column.fill({&row, 1}, rows[first + row][leaf]);
      batch.columns.push_back(share(std::move(column)));
    }
  }
  return batches;
}

}  // namespace weir
