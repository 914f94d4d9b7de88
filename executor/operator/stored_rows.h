#pragma once

#include "executor/column/batch_builder.h"
#include "executor/column/retractions.h"
#include "executor/column/row_encoding.h"
#include "executor/operator/keyed_step.h"

/// What the steps that store their input's rows have in common.
namespace weir {

/// Turns stored rows back into batches. Each has the leaves of the input, of which only the kept ones are there, and
/// then any further columns.
class StoredRowWriter {
 public:
  /// `input` must outlive it.
  StoredRowWriter(const StoredInput& input, const Schema& leaves, size_t batch_rows,
                  std::span<const Storage> further = {});

  /// The caller fills `further()` at the row that it returns.
  Row add(std::string_view values, RowState state);
  /// Adds rows of the input itself. They must fit in the batch that is being filled.
  void add(const Batch& input, Rows rows, RowState state);
  std::span<Column> further() { return builder_.columns().subspan(kept_.size()); }

  std::vector<Batch> take();

 private:
  const std::vector<size_t>& kept_;
  size_t width_;
  BatchBuilder builder_;
};

std::vector<Expr> kept_columns(const StoredInput& input, const Schema& leaves);
/// Whether a row's keys can equal any others, which NULL and NaN cannot. Nothing if any keys can.
std::optional<Expr> can_match(const StoredInput& input);
StateLayout layout_keyed_by(const StoredInput& input);
Exchange exchange_for(const StoredInput& input, std::span<const std::optional<Expr>> computed, bool judges_rows = true);

inline bool is_late(const KeyedRow& row, const StoredInput& input, Duration lateness) {
  return input.expiry && delayed(row.watermark, lateness) >= row.time + input.expiry->late_after;
}

/// For a step whose rows expire by the seal, or by the clock: both of its times are that.
Frontier expiry_frontier(std::span<const Frontier> inputs, Duration lateness, TimeBasis basis = TimeBasis::event);

/// The frontier of such a step's rows, which can be `delay` older than the time that lets them out.
Frontier frontier_after_expiry(std::span<const Frontier> inputs, Duration lateness, bool retracts, Duration delay = {});

/// The entries that are due by `time`, or all at the end of the input, a chunk at a time. `visit` may erase them.
void visit_due(StateTable& table, bool is_timed, Frontier time, const StateTable::Visitor& visit);

/// A row in a set ends with a byte for its state. This adds `row`, or takes it out in whatever state it has; leaves it
/// with that byte; and returns how often the set then has it.
int64_t change_stored_row(StateRef owner, MemberSet set, std::string& row, RowState change);
inline RowState state_of_stored(std::string_view row) { return static_cast<RowState>(row.back()); }

/// For a set of rows that wait, each of which ends with the time at which it is due. This moves those that are due by
/// `seal` to `rows`, and returns when the next of the others is.
Instant take_due_members(StateRef owner, MemberSet set, Instant seal, std::vector<std::string>& rows);
inline Instant due_of_member(std::string_view row) { return load<Instant>(&row[row.size() - sizeof(Instant)]); }

/// Does nothing if it is not there.
inline void erase_key(StateTable& table, std::string_view key) {
  if (const EntryId entry = table.find(key); entry != no_entry) table.erase(entry);
}

/// To be called for each row from `begin` to `end` in turn, before its key is looked up.
inline void preload_ahead(const StateTable& table, const KeyedBatch& input, Row begin, Row row, Row end) {
  if ((row - begin) % StateTable::preloaded_keys != 0) return;
  table.preload_keys(std::min<size_t>(end - row, StateTable::preloaded_keys),
                     [&](size_t i) { return input.rows[row + i].hash; });
}

}  // namespace weir
