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

PostponedInput::PostponedInput(StateStore& store, size_t groups)
    : page_bytes_(std::min(size_t{256} << 10U, store.memory_bytes() / groups)) {
  while (groups_.size() < groups) groups_.push_back(std::make_unique<Group>(store.scratch()));
}

void PostponedInput::write_page(Group& group) const {
  const std::string& page = group.unwritten.bytes();
  if (page.size() < page_bytes_) return;
  group.written.append(page);
  group.pages.emplace_back(page.size(), hash_bytes(page));
  group.unwritten.clear();
}

void PostponedInput::add(std::span<const KeyedBatch> input, Times times, TaskRunner& runner) {
  runner.run(groups_.size(), [&](size_t group) {
    const auto has_rows = [group](const KeyedBatch& batch) { return batch.starts[group] < batch.starts[group + 1]; };
    const auto count = static_cast<size_t>(std::ranges::count_if(input, has_rows));
    if (count == 0) return;
    ByteWriter& out = groups_[group]->unwritten;
    out.count(times.size());
    for (const Frontier& time : times) out.fixed(time);
    out.count(count);
    for (const KeyedBatch& batch : input) {
      if (has_rows(batch)) write_group(out, batch, group);
    }
    write_page(*groups_[group]);
  });
}

void PostponedInput::replay(size_t group, const std::function<void(std::span<const KeyedBatch>, Times)>& run) {
  const auto run_page = [&](std::string_view page) {
    for (ByteReader in(page); !in.rest().empty();) {
      std::vector<Frontier> times(in.count());
      for (Frontier& time : times) time = in.fixed<Frontier>();
      std::vector<KeyedBatch> input(in.count());
      for (KeyedBatch& batch : input) batch = read_group(in, group);
      run(input, times);
    }
  };
  const Group& own = *groups_[group];
  std::string page;
  for (size_t offset = 0; const auto& [size, checksum] : own.pages) {
    page.resize(size);
    own.written.read(std::exchange(offset, offset + size), page);
    if (hash_bytes(page) != checksum) throw own.written.file().damage();
    run_page(page);
  }
  run_page(own.unwritten.bytes());
  groups_[group].reset();
}

}  // namespace weir
