#include "executor/dataflow/postponed_input.h"

#include "executor/storage/column_codec.h"

namespace weir {
namespace {

void write_rows_of(ByteWriter& out, std::span<const ColumnPtr> columns, Rows rows) {
  out.fixed(columns.size());
  for (const ColumnPtr& column : columns) {
    out.flag(column != nullptr);
    if (column) write_column(out, *gather(*column, rows));
  }
}

std::vector<ColumnPtr> read_rows(ByteReader& in, size_t count) {
  std::vector<ColumnPtr> columns(in.fixed<size_t>());
  for (ColumnPtr& column : columns) column = in.flag() ? read_column(in, count) : nullptr;
  return columns;
}

void write_group(ByteWriter& out, const KeyedBatch& batch, size_t group) {
  const Rows places = all_rows(batch.starts[group + 1]).subspan(batch.starts[group]);
  const KeyedRow& first = batch.rows[places.front()];
  const KeyedRow& last = batch.rows[places.back()];
  out.fixed(batch.port, places.size(), batch.source.arrival);
  out.text(std::string_view(batch.key(first).begin(), batch.key(last).end()));
  std::vector<Row> sources(places.size());
  char* const rows = out.extend(places.size() * sizeof(KeyedRow));
  for (const Row i : all_rows(places.size())) {
    KeyedRow row = batch.rows[places[i]];
    row.key_offset -= first.key_offset;
    sources[i] = std::exchange(row.source, i);
    store(rows + i * sizeof row, row);
  }
  out.flag(!batch.source.states.empty());
  for (size_t i = 0; i < sources.size() && !batch.source.states.empty(); ++i)
    out.fixed(batch.source.states[sources[i]]);
  write_rows_of(out, batch.source.columns, sources);
  write_rows_of(out, batch.inputs, places);
}

KeyedBatch read_group(ByteReader& in, size_t group) {
  KeyedBatch batch;
  in.fixed_into(batch.port, batch.source.size, batch.source.arrival);
  batch.keys = in.text();
  batch.rows.resize(batch.source.size);
  for (KeyedRow& row : batch.rows) row = in.fixed<KeyedRow>();
  batch.source.states.resize(in.flag() ? batch.source.size : 0);
  for (RowState& state : batch.source.states) state = in.fixed<RowState>();
  batch.source.columns = read_rows(in, batch.source.size);
  batch.inputs = read_rows(in, batch.source.size);
  std::ranges::fill(std::span(batch.starts).subspan(group + 1), static_cast<Row>(batch.source.size));
  return batch;
}

}  // namespace

PostponedInput::PostponedInput(StateStore& store, size_t groups) : groups_(groups) {
  const size_t page_bytes = std::min(size_t{256} << 10U, store.memory_bytes() / groups);
  for (std::unique_ptr<ScratchPages>& pages : groups_)
    pages = std::make_unique<ScratchPages>(store.scratch(), page_bytes);
}

void PostponedInput::add(std::span<const KeyedBatch> input, Times times, TaskRunner& runner) {
  runner.run(groups_.size(), [&](size_t group) {
    const auto has_rows = [group](const KeyedBatch& batch) { return batch.starts[group] < batch.starts[group + 1]; };
    const auto count = static_cast<size_t>(std::ranges::count_if(input, has_rows));
    if (count == 0) return;
    ByteWriter& out = groups_[group]->out();
    out.count(times.size());
    for (const Frontier& time : times) out.fixed(time);
    out.count(count);
    for (const KeyedBatch& batch : input) {
      if (has_rows(batch)) write_group(out, batch, group);
    }
    groups_[group]->end_record();
  });
}

void PostponedInput::replay(size_t group, const std::function<void(std::span<const KeyedBatch>, Times)>& run) {
  const std::unique_ptr<ScratchPages> pages = std::move(groups_[group]);
  for (std::string_view page = pages->next_page(); !page.empty(); page = pages->next_page()) {
    for (ByteReader in(page); !in.rest().empty();) {
      std::vector<Frontier> times(in.count());
      for (Frontier& time : times) time = in.fixed<Frontier>();
      std::vector<KeyedBatch> input(in.count());
      for (KeyedBatch& batch : input) batch = read_group(in, group);
      run(input, times);
    }
  }
}

}  // namespace weir
