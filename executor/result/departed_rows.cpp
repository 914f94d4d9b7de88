#include "executor/result/departed_rows.h"

namespace weir {
namespace {

Instant as_time(LogPosition position) { return instant_at(static_cast<int64_t>(position)); }

}  // namespace

void DepartedRows::keep_for(const std::shared_ptr<const SinkProgress>& sink) {
  std::erase_if(sinks_, [](const auto& other) { return other.expired(); });
  sinks_.push_back(sink);
}

LogPosition DepartedRows::slowest_sink() const {
  LogPosition slowest{INT64_MAX};
  for (const auto& sink : sinks_) {
    if (const auto progress = sink.lock()) slowest = std::min(slowest, progress->load());
  }
  return slowest;
}

void DepartedRows::note_dropped(const Departure& departure) {
  complete_from_ = std::max(complete_from_, departure.changed_at);
  if (!departure.is_erasure()) dropped_.add(departure.age);
}

void DepartedRows::add(std::string_view key, std::string_view values, const Departure& departure) {
  if (!departure.is_erasure()) expired_.add(departure.age);
  if (departure.changed_at <= slowest_sink()) return note_dropped(departure);
  const EntryId entry = rows_.insert(key).entry;
  rows_.set_blob(entry, values_, values);
  rows_.set(entry, departure_, departure);
  rows_.schedule(entry, as_time(departure.changed_at));
}

bool DepartedRows::drop_some() {
  if (rows_.next_due() == end_of_time) return false;
  const LogPosition slowest = slowest_sink();
  const std::vector<EntryId> entries = rows_.take_due(as_time(slowest));
  for (const EntryId entry : entries) {
    // The key may have come back and left again since it was scheduled.
    const Departure departure = rows_.get(entry, departure_);
    if (departure.changed_at > slowest) {
      rows_.schedule(entry, as_time(departure.changed_at));
    } else {
      note_dropped(departure);
      rows_.erase(entry);
    }
  }
  return !entries.empty();
}

DepartedRows::Cursor DepartedRows::snapshot() {
  return [next = rows_.snapshot(false), values = values_, departure = departure_]() -> std::optional<Stored> {
    const std::optional<StoredEntry> entry = next();
    if (!entry) return std::nullopt;
    return Stored{entry->key(), entry->blob(values), entry->get(departure)};
  };
}

}  // namespace weir
