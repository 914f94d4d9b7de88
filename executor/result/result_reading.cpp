// The part of ResultTable that gives its rows to a query.

#include <unordered_map>

#include "executor/result/result_table.h"

namespace weir {

/// The rows as they were when it began. It holds their ids, and copies a row only if that changes before its turn.
class ResultTable::Reading {
 public:
  explicit Reading(const ResultTable& table) : table_(table), is_to_come_(table.rows_.id_limit()) {
    const StateTable& rows = table.rows_;
    order_.reserve(rows.size());
    rows.for_each([&](EntryId entry) {
      is_to_come_[entry] = rows.get(entry, table.marks_).present != absent;
      if (is_to_come_[entry]) order_.push_back(entry);
    });
    const auto key_of = [&rows](EntryId entry) { return rows.key(entry); };
    if (table.in_arrival_order_ && !std::ranges::is_sorted(order_, {}, key_of)) std::ranges::sort(order_, {}, key_of);
  }

  void save(EntryId entry) {
    if (entry >= is_to_come_.size() || !is_to_come_[entry]) return;
    is_to_come_[entry] = false;
    saved_.try_emplace(entry, values_of(entry), state_of(entry));
  }

  /// It then has no more need of the table.
  void save_all() {
    for (const EntryId entry : std::span(order_).subspan(next_)) save(entry);
  }

  /// Returns false at the end.
  bool add_next(BatchBuilder& builder) {
    if (next_ == order_.size()) return false;
    const EntryId entry = order_[next_++];
    if (is_to_come_[entry]) {
      is_to_come_[entry] = false;
      builder.add_encoded(values_of(entry), state_of(entry));
    } else {
      const auto [values, state] = std::move(saved_.extract(entry).mapped());
      builder.add_encoded(values, state);
    }
    return true;
  }

 private:
  std::string_view values_of(EntryId entry) const { return table_.rows_.blob(entry, table_.present_values_); }
  RowState state_of(EntryId entry) const { return table_.rows_.get(entry, table_.marks_).present; }

  const ResultTable& table_;
  std::vector<EntryId> order_;
  size_t next_ = 0;
  /// By id: whether the row is still to be read from the table.
  std::vector<bool> is_to_come_;
  std::unordered_map<EntryId, std::pair<std::string, RowState>> saved_;
};

void ResultTable::save_for_readings(EntryId entry) {
  std::erase_if(readings_, [entry](const std::weak_ptr<Reading>& weak) {
    const std::shared_ptr<Reading> reading = weak.lock();
    if (reading) entry == no_entry ? reading->save_all() : reading->save(entry);
    return !reading || entry == no_entry;
  });
}

ResultTable::RowSource ResultTable::rows() {
  std::function<bool(BatchBuilder&)> add_next;
  if (rows_.is_partial()) {
    add_next = [next = snapshot(), marks = marks_, values = present_values_](BatchBuilder& builder) {
      std::optional<StoredEntry> entry = next();
      while (entry && entry->get(marks).present == absent) entry = next();
      if (entry) builder.add_encoded(entry->blob(values), entry->get(marks).present);
      return entry.has_value();
    };
  } else {
    const auto reading = std::make_shared<Reading>(*this);
    std::erase_if(readings_, [](const std::weak_ptr<Reading>& other) { return other.expired(); });
    readings_.push_back(reading);
    add_next = [reading](BatchBuilder& builder) { return reading->add_next(builder); };
  }
  // Commits wait while a batch is made.
  constexpr size_t most_rows = 4096;
  return [add_next, storages = storages_, batch_rows = std::min(options_.batch_rows, most_rows)] {
    BatchBuilder builder(storages, batch_rows);
    for (size_t count = 0; count < batch_rows && add_next(builder);) ++count;
    std::vector<Batch> batches;
    builder.finish(batches);
    return batches.empty() ? std::nullopt : std::optional{std::move(batches[0])};
  };
}

}  // namespace weir
