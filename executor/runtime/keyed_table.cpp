#include "executor/runtime/keyed_table.h"

#include <numeric>

#include "executor/column/row_op.h"
#include "executor/connector/sink.h"

namespace weir {
namespace {

/// Calls `visit` with each row's key, its values, its number, and whether it deletes.
template <class Visitor>
void for_each_change(const StreamUpdate& update, const StreamDefinition& table, Visitor visit) {
  for (const Batch& batch : update.batches) {
    if (std::ranges::max(table.key) >= batch.columns.size()) throw DamagedRecord();
    std::vector<size_t> leaves(batch.columns.size());
    std::iota(leaves.begin(), leaves.end(), size_t{0});
    const EncodedRows keys(columns_at(batch, table.key), batch.rows(), Encoding::key);
    const EncodedRows values(columns_at(batch, leaves), batch.rows(), Encoding::exact);
    for (const Row row : batch.rows())
      visit(keys[row], values[row], batch.stamp.ordinal + row,
            is_delete(batch.columns[StreamDefinition::op_leaf].get(), row));
  }
}

}  // namespace

KeyedTable::KeyedTable(const StateHome& home, const std::shared_ptr<WorkQueue>& owner)
    : present_(layout_, {.owner = owner}, home.below("k")), replaced_(layout_, {.owner = owner}, home.below("v")) {}

void KeyedTable::put(RowStore& rows, std::string_view key, std::string_view values, Version version) {
  const EntryId entry = rows.insert(key).entry;
  rows.table().set(entry, version_, version);
  rows.table().set_blob(entry, values_, values);
}

void KeyedTable::add(const StreamUpdate& update, LogPosition position, const StreamDefinition& table,
                     LogPosition log_begin) {
  StateTable& present = present_.table();
  for_each_change(update, table, [&](std::string_view key, std::string_view values, uint64_t number, bool deletes) {
    const EntryId old = present.find(key);
    if (old != no_entry && present.get(old, version_).position < log_begin)
      put(replaced_, key, present.blob(old, values_), present.get(old, version_));
    if (!deletes) {
      put(present_, key, values, {position, number});
    } else if (old != no_entry) {
      present_.will_change(old);
      present_.erase(old);
    }
    if (number % StateTable::chunk_entries == 0) {
      for (StateSpace* space : state()) space->relieve();
    }
  });
}

void KeyedTable::trim(const StreamUpdate& update, LogPosition position, const StreamDefinition& table) {
  for_each_change(update, table, [&](std::string_view key, std::string_view values, uint64_t number, bool deletes) {
    if (const EntryId old = replaced_.table().find(key); old != no_entry) {
      replaced_.will_change(old);
      replaced_.erase(old);
      discarded_until_ = position;
    }
    const EntryId present = present_.table().find(key);
    if (!deletes && (present == no_entry || present_.table().get(present, version_).number != number))
      put(replaced_, key, values, {position, number});
    if (number % StateTable::chunk_entries == 0) {
      for (StateSpace* space : state()) space->relieve();
    }
  });
}

ResultTable::RowSource KeyedTable::rows_of(EntryCursor entries, const StreamDefinition& table, size_t batch_rows,
                                           size_t page_bytes) const {
  // The last column holds the positions, in place of the rows' numbers.
  return [next = std::move(entries), storages = storages_of(table.shape.leaves), batch_rows, page_bytes,
          version = version_, values = values_, given = uint64_t{0}]() mutable -> std::optional<Batch> {
    BatchBuilder builder(storages, batch_rows);
    std::string padded;
    for (size_t count = 0, bytes = 0; count < batch_rows && bytes < page_bytes; ++count) {
      const std::optional<StoredEntry> entry = next();
      if (!entry) break;
      // A column that was added after the row came is NULL.
      padded.assign(entry->blob(values)).append(storages.size(), '\0');
      const Row row = builder.add_rows(1, RowState::final);
      decode_row(padded, builder.columns().first(storages.size() - 1), row);
      builder.columns().back().set(row, static_cast<int64_t>(entry->get(version).position));
      bytes += padded.size();
    }
    std::vector<Batch> batches;
    builder.finish(batches);
    if (batches.empty()) return std::nullopt;
    Batch& batch = batches[0];
    batch.positions = std::move(batch.columns.back());
    batch.columns.pop_back();
    batch.stamp.ordinal = std::exchange(given, given + batch.size);
    return std::move(batch);
  };
}

ResultTable::RowSource KeyedTable::present_rows(const StreamDefinition& table, size_t batch_rows,
                                                SnapshotRequest request) {
  const size_t page_bytes = request.page_bytes;
  return rows_of(present_.snapshot(std::move(request)), table, batch_rows, page_bytes);
}

ResultTable::RowSource KeyedTable::base_rows(const StreamDefinition& table, size_t batch_rows,
                                             const SnapshotRequest& request, LogPosition log_begin) {
  const auto entries = [replaced = replaced_.snapshot(request), present = present_.snapshot(request), log_begin,
                        version = version_, has_replaced = true]() mutable -> std::optional<StoredEntry> {
    std::optional<StoredEntry> entry = has_replaced ? replaced() : std::nullopt;
    has_replaced = entry.has_value();
    if (entry) return entry;
    do entry = present();
    while (entry && entry->get(version).position >= log_begin);
    return entry;
  };
  return rows_of(entries, table, batch_rows, request.page_bytes);
}

void KeyedTable::restore(ByteReader& in) {
  in.fixed_into(discarded_until_);
  present_.restore();
  replaced_.restore();
}

}  // namespace weir
