#include "executor/runtime/sinks/row_sweep.h"

#include "executor/runtime/sinks/change_sources.h"

namespace weir {
namespace {

/// A sweep after a replacement asks for the old view's columns too, which follow these.
std::span<const std::optional<std::string>> own_cells(const SinkDefinition& sink, const StoredRow& row) {
  return std::span(row.cells).first(sink.shape.schema.size());
}

}  // namespace

RowDigest identity_of(const SinkDefinition& sink, const StoredRow& row) {
  return sink.appends() ? RowDigest::of_cells(own_cells(sink, row)) : RowDigest::of_key(row);
}

RowSweep::RowSweep(const SinkDefinition& definition, RowSpeller spell, const ChangeSource& view_rows,
                   ExpiredBound expired, const std::optional<Retired>& retired,
                   const std::function<StateHome()>& scratch)
    : definition_(definition),
      spell_(std::move(spell)),
      expired_(retired ? retired->replacement.expired : expired),
      expiry_(expired_),
      view_(scratch()),
      deletions_{definition.shape.schema, [this](const StoredRow& row) { return must_go(row); }} {
  for_each_row(view_rows, [this](const Batch& batch, Row row) {
    spell_(batch, row, spelt_);
    const RowDigest identity = identity_of(definition_, spelt_);
    view_.set(identity, {view_.get(identity).count + 1, 0, RowDigest::of_cells(spelt_.cells)});
  });
  if (!retired) return;
  retired_.emplace(scratch());
  retired->rows([&](const RowDigest& identity, const RowTally::Entry& row) {
    if (static_cast<LogPosition>(row.note) > retired->reached) retired_->set(identity, row);
  });
  const Schema& old_columns = retired->replacement.old_columns;
  deletions_.columns.insert(deletions_.columns.end(), old_columns.begin(), old_columns.end());
}

bool RowSweep::matches_view(const StoredRow& row) {
  const RowDigest identity = identity_of(definition_, row);
  RowTally::Entry own = view_.get(identity);
  if (own.matched == own.count) return false;
  ++own.matched;
  own.note = own.values == RowDigest::of_cells(own_cells(definition_, row)) ? 1 : 0;
  view_.set(identity, own);
  return true;
}

bool RowSweep::take_retired(const StoredRow& row) {
  const auto old_cells = std::span(row.cells).subspan(definition_.shape.schema.size());
  const RowDigest identity = old_cells.empty() ? RowDigest::of_key(row) : RowDigest::of_cells(old_cells);
  RowTally::Entry old = retired_->get(identity);
  if (old.count == 0) return false;
  --old.count;
  retired_->set(identity, old);
  return true;
}

bool RowSweep::must_go(const StoredRow& row) {
  if (row.is_foreign) return false;
  const bool has_expired = expiry_.has_expired(row);
  if (has_expired && expired_.ties) return false;
  if (!retired_) return !matches_view(row) && !has_expired;
  // Where rows have no key, one of the user's may look like one of the view's, and must not stand in for it.
  const bool is_retired = take_retired(row);
  const bool is_in_view = (is_retired || !definition_.appends()) && matches_view(row);
  return is_retired && !is_in_view;
}

bool RowSweep::is_stored(const Batch& batch, Row row) {
  spell_(batch, row, spelt_);
  const RowDigest identity = identity_of(definition_, spelt_);
  RowTally::Entry own = view_.get(identity);
  if (!definition_.appends()) return own.note == 1;
  if (own.matched > 0) {
    --own.matched;
    view_.set(identity, own);
    return true;
  }
  // The new view has computed a row again that the target got from the old one, before it expired there.
  return retired_ && !expired_.ties && definition_.time &&
         instant_at(batch.columns[*definition_.time]->values<int64_t>()[row]) <= expired_.until;
}

ChangeSource RowSweep::without_stored_rows(ChangeSource changes) {
  return filtered(std::move(changes), [this](const Batch& batch, Row row) {
    if (ChangeSet::op(batch, row) != ChangeOp::erase) return !is_stored(batch, row);
    // A row that has been erased and has come back is in the view, and stays.
    spell_(batch, row, spelt_);
    return view_.get(identity_of(definition_, spelt_)).count == 0;
  });
}

}  // namespace weir
