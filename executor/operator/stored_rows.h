#pragma once

#include "executor/column/batch_builder.h"
#include "executor/column/retractions.h"
#include "executor/column/row_encoding.h"
#include "executor/operator/keyed_step.h"

/// Helpers for the steps that store the rows of their input.
namespace weir {

/// Turns stored rows back into batches. A batch has a place for each leaf of the input, which is null unless the leaf
/// is kept. The `further` columns follow those.
class StoredRowWriter {
 public:
  /// `input` must outlive the writer.
  StoredRowWriter(const StoredInput& input, const Schema& leaves, size_t batch_rows,
                  std::span<const Storage> further = {});

  /// Adds a stored row, and returns its index. The caller must fill `further()` at that index.
  Row add(std::string_view values, RowState state);
  /// Copies rows straight from an input batch. They must fit in the batch that is being filled.
  void add(const Batch& input, Rows rows, RowState state);
  std::span<Column> further() { return builder_.columns().subspan(kept_.size()); }

  std::vector<Batch> take();

 private:
  const std::vector<size_t>& kept_;
  size_t width_;
  BatchBuilder builder_;
};

/// Decodes rows whose values have these storages. `values_of` returns the encoded values of one row.
template <class ValuesOf>
std::vector<ColumnPtr> decoded_columns(std::span<const Storage> storages, size_t rows, ValuesOf values_of) {
  std::vector<Column> columns;
  columns.reserve(storages.size());
  for (const Storage storage : storages) columns.emplace_back(storage, rows);
  for (Row row = 0; row < rows; ++row) decode_row(values_of(row), columns, row);
  std::vector<ColumnPtr> shared(columns.size());
  std::ranges::transform(columns, shared.begin(), [](Column& column) { return share(std::move(column)); });
  return shared;
}

std::vector<Expr> kept_columns(const StoredInput& input, const Schema& leaves);
/// Returns a test that fails for rows whose keys equal nothing, because one is NULL or NaN. Returns nothing if no key
/// needs the test.
std::optional<Expr> can_match(const StoredInput& input);
StateLayout layout_keyed_by(const StoredInput& input);
Exchange exchange_for(const StoredInput& input, std::span<const std::optional<Expr>> computed, bool judges_rows = true);

inline bool is_late(const KeyedRow& row, const StoredInput& input, Duration lateness) {
  return input.expiry && delayed(row.watermark, lateness) >= row.time + input.expiry->late_after;
}

/// Returns the frontier by which a step's stored rows expire. Its watermark and its seal are the same: the clock if
/// `basis` is processing time, and otherwise the time before which no more input can count.
Frontier expiry_frontier(std::span<const Frontier> inputs, Duration lateness, TimeBasis basis = TimeBasis::event);

/// Returns the output frontier of a step whose rows expire. A row that the step emits can be `delay` older than the
/// time at which it is emitted.
Frontier frontier_after_expiry(std::span<const Frontier> inputs, Duration lateness, bool retracts, Duration delay = {});

/// Visits the entries that are due by the seal of `time`, a chunk at a time. `visit` may erase them. At the end of the
/// input, this visits all entries and then clears the table.
void visit_due(StateTable& table, bool is_timed, Frontier time, const StateTable::Visitor& visit);

/// Adds `row` to the set, or for a retraction removes it, whatever state it was stored with. A stored row ends with a
/// byte for its state, and this appends that byte to `row`. Returns how many copies the set then has.
int64_t change_stored_row(StateRef owner, MemberSet set, std::string& row, RowState change);
inline RowState state_of_stored(std::string_view row) { return static_cast<RowState>(row.back()); }

/// Moves the members that are due by `seal` from the set to `rows`, and returns when the next member is due. Each
/// member must end with the time at which it is due.
Instant take_due_members(StateRef owner, MemberSet set, Instant seal, std::vector<std::string>& rows);
inline Instant due_of_member(std::string_view row) { return load<Instant>(&row[row.size() - sizeof(Instant)]); }

/// Does nothing if the table lacks the key.
inline void erase_key(StateTable& table, std::string_view key) {
  if (const EntryId entry = table.find(key); entry != no_entry) table.erase(entry);
}

/// Prefetches the entries of the coming rows. Call it for each row from `begin` to `end` in turn, before looking up
/// that row's key.
inline void preload_ahead(const StateTable& table, const KeyedBatch& input, Row begin, Row row, Row end) {
  if ((row - begin) % StateTable::preloaded_keys != 0) return;
  table.preload_keys(std::min<size_t>(end - row, StateTable::preloaded_keys),
                     [&](size_t i) { return input.rows[row + i].hash; });
}

}  // namespace weir
