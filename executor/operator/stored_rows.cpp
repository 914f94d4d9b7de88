#include "executor/operator/stored_rows.h"

namespace weir {
namespace {

std::vector<Storage> storages_for(const StoredInput& input, const Schema& leaves, std::span<const Storage> further) {
  std::vector<Storage> storages;
  storages.reserve(input.kept.size() + further.size());
  for (const size_t leaf : input.kept) storages.push_back(leaves[leaf].type.storage());
  storages.insert(storages.end(), further.begin(), further.end());
  return storages;
}

}  // namespace

StoredRowWriter::StoredRowWriter(const StoredInput& input, const Schema& leaves, size_t batch_rows,
                                 std::span<const Storage> further)
    : kept_(input.kept), width_(leaves.size()), builder_(storages_for(input, leaves, further), batch_rows) {}

Row StoredRowWriter::add(std::string_view values, RowState state) {
  const Row row = builder_.add_rows(1, state);
  decode_row(values, builder_.columns().first(kept_.size()), row);
  return row;
}

void StoredRowWriter::add(const Batch& input, Rows rows, RowState state) {
  const Row first = builder_.add_rows(rows.size(), state);
  for (size_t i = 0; i < kept_.size(); ++i) builder_.columns()[i].gather_from(*input.columns[kept_[i]], rows, first);
}

std::vector<Batch> StoredRowWriter::take() {
  std::vector<Batch> batches;
  builder_.finish(batches);
  for (Batch& batch : batches) {
    std::vector<ColumnPtr> columns(width_);
    for (size_t i = 0; i < batch.columns.size(); ++i)
      (i < kept_.size() ? columns[kept_[i]] : columns.emplace_back()) = std::move(batch.columns[i]);
    batch.columns = std::move(columns);
  }
  return batches;
}

std::vector<Expr> kept_columns(const StoredInput& input, const Schema& leaves) {
  std::vector<Expr> columns;
  columns.reserve(input.kept.size());
  for (const size_t leaf : input.kept) columns.push_back(Expr::column_at(leaf, leaves[leaf].type));
  return columns;
}

std::optional<Expr> can_match(const StoredInput& input) {
  std::vector<Expr> tests;
  tests.reserve(input.keys.size());
  for (size_t i = 0; i < input.keys.size(); ++i) {
    if (std::ranges::count(input.null_safe_keys, i) == 0)
      tests.push_back(predicate("=", {input.keys[i], input.keys[i]}));
  }
  return tests.empty() ? std::nullopt : std::optional{conjunction_of(std::move(tests))};
}

StateLayout layout_keyed_by(const StoredInput& input) {
  std::vector<Storage> storages;
  storages.reserve(input.keys.size());
  for (const Expr& key : input.keys) storages.push_back(key.type.storage());
  return {.key_bytes = usual_encoded_size(storages), .timed = input.expiry.has_value()};
}

Exchange exchange_for(const StoredInput& input, std::span<const std::optional<Expr>> computed, bool judges_rows) {
  return {input.keys, computed, input.expiry ? std::optional{input.expiry->time} : std::nullopt,
          judges_rows && input.expiry};
}

Frontier expiry_frontier(std::span<const Frontier> inputs, Duration lateness, TimeBasis basis) {
  const Frontier least = least_of(inputs);
  if (basis == TimeBasis::processing && !least.ended())
    return Frontier::of_stream(is_finite(least.clock) ? truncated(least.clock, 3) : least.clock, least.clock);
  return Frontier::of_stream(std::min(least.seal, delayed(least.watermark, lateness)), least.clock);
}

Frontier frontier_after_expiry(std::span<const Frontier> inputs, Duration lateness, bool retracts, Duration delay) {
  // A window that ends later has no earlier `window_time`, since it ends on a whole millisecond.
  const auto safe = [delay](Instant time) { return is_finite(time) ? truncated(time - delay, 3) : time; };
  const Frontier own = expiry_frontier(inputs, lateness);
  return {safe(retracts ? least_of(inputs).watermark : own.seal), safe(own.seal), own.clock};
}

void visit_due(StateTable& table, bool is_timed, Frontier time, const StateTable::Visitor& visit) {
  if (time.ended()) {
    table.scan(visit);
    return table.clear();
  }
  while (is_timed && table.next_due() <= time.seal) {
    visit(table.take_due(time.seal));
    table.relieve();
  }
}

Instant take_due_members(StateRef owner, MemberSet set, Instant seal, std::vector<std::string>& rows) {
  const auto is_due_sooner = [](std::string_view a, std::string_view b) { return due_of_member(a) < due_of_member(b); };
  Instant next = end_of_time;
  owner.table->for_each_member_from(owner.entry, set, is_due_sooner, nullptr,
                                    [&](std::string_view row, int64_t /*count*/) {
                                      const Instant due = due_of_member(row);
                                      due <= seal ? void(rows.emplace_back(row)) : void(next = std::min(next, due));
                                      return due <= seal;
                                    });
  for (const std::string& row : rows) owner.table->add_member(owner.entry, set, row, -1);
  return next;
}

int64_t change_stored_row(StateRef owner, MemberSet set, std::string& row, RowState change) {
  row += static_cast<char>(change);
  if (change != RowState::retracted) return owner.table->add_member(owner.entry, set, row, 1);
  for (const RowState state : {RowState::open, RowState::closed, RowState::final}) {
    row.back() = static_cast<char>(state);
    if (const int64_t left = owner.table->add_member(owner.entry, set, row, -1); left >= 0) return left;
    owner.table->add_member(owner.entry, set, row, 1);
  }
  throw std::logic_error("a step lost a row that it lacks");
}

}  // namespace weir
