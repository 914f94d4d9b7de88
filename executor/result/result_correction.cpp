// The part of ResultTable that compares stored rows with rows that were computed again, and corrects them.

#include "executor/result/result_table.h"

namespace weir {

std::optional<ResultTable::PresentRow> ResultTable::present_row(std::string_view key) {
  relieve();
  const EntryId entry = rows_.find(key);
  if (entry == no_entry || rows_.get(entry, marks_).present == absent) return std::nullopt;
  return PresentRow{std::string(rows_.blob(entry, present_values_)), rows_.get(entry, marks_).present};
}

void ResultTable::for_each_difference(ResultTable& other, const DifferenceVisitor& visit) {
  for (const EntryCursor next = other.snapshot({}); const std::optional<StoredEntry> entry = next();) {
    const PresentRow theirs{std::string(entry->blob(other.present_values_)), entry->get(other.marks_).present};
    if (theirs.state == absent) continue;
    if (const std::optional<PresentRow> own = present_row(entry->key()); own != theirs)
      visit(entry->key(), own, theirs);
  }
  for (const EntryCursor next = snapshot({}); const std::optional<StoredEntry> entry = next();) {
    const std::string key(entry->key());
    if (entry->get(marks_).present != absent && !other.present_row(key)) visit(key, present_row(key), std::nullopt);
  }
}

ResultTable::Difference ResultTable::difference_from(ResultTable& other) {
  Difference found = Difference::none;
  for_each_difference(other, [&found](std::string_view /*key*/, const auto& own, const auto& theirs) {
    found = std::max(found, own && theirs ? Difference::values : Difference::keys);
  });
  return found;
}

void ResultTable::correct(ResultTable& right, LogPosition unseen) {
  corrected_at_ = last_erasure_ = unseen;
  const auto publish_pending = [this] {
    for (const EntryId entry : std::exchange(pending_, {})) publish_row(entry, nullptr);
  };
  for_each_difference(right, [&](std::string_view key, const auto& own, const auto& theirs) {
    if (own) stage(key, own->values, absent);
    // A final row is scheduled to expire. Only erasing its entry undoes that, for a row that is no longer final.
    if (options_.age_leaf && own && theirs && own->state == RowState::final && theirs->state != RowState::final)
      publish_pending();
    if (theirs) {
      BatchBuilder row(storages_, 1);
      row.add_encoded(theirs->values, theirs->state);
      std::vector<Batch> batches;
      row.finish(batches);
      apply(batches);
    }
    publish_pending();
  });
}

}  // namespace weir
