#include "executor/result/departed_rows.h"

namespace weir {
namespace {

constexpr LogPosition no_sink{INT64_MAX};

Instant as_time(LogPosition position) { return instant_at(static_cast<int64_t>(position)); }

}  // namespace

void DepartedRows::keep_for(const std::shared_ptr<const SinkProgress>& sink) {
  std::erase_if(sinks_, [](const auto& other) { return other.expired(); });
  sinks_.push_back(sink);
}

LogPosition DepartedRows::slowest_sink() const {
  LogPosition slowest = no_sink;
  for (const auto& sink : sinks_) {
    if (const auto progress = sink.lock()) slowest = std::min(slowest, progress->load());
  }
  return slowest;
}

void DepartedRows::put(StateTable& table, std::string_view key, std::string_view values, const Departure& departure) {
  const EntryId entry = table.insert(key).entry;
  table.set_blob(entry, values_, values);
  table.set(entry, departure_, departure);
  table.schedule(entry, as_time(departure.changed_at));
}

void DepartedRows::drop(std::string_view key, std::string_view values, const Departure& departure) {
  complete_from_ = std::max(complete_from_, departure.changed_at);
  if (!departure.is_erasure()) {
    dropped_.add(departure.age);
  } else if (slowest_sink() == no_sink) {
    erasures_complete_from_ = std::max(erasures_complete_from_, departure.changed_at);
  } else {
    put(written_erasures_, key, values, departure);
  }
}

void DepartedRows::forget_oldest_erasures() {
  constexpr size_t most_kept = 20'000;
  while (written_erasures_.total_size() > most_kept) {
    const Instant oldest = written_erasures_.next_due();
    for (const EntryId entry : written_erasures_.take_due(oldest)) {
      const LogPosition erased_at = written_erasures_.get(entry, departure_).changed_at;
      if (as_time(erased_at) > oldest) {
        written_erasures_.schedule(entry, as_time(erased_at));
      } else {
        erasures_complete_from_ = std::max(erasures_complete_from_, erased_at);
        written_erasures_.erase(entry);
      }
    }
  }
}

void DepartedRows::add(std::string_view key, std::string_view values, const Departure& departure) {
  if (!departure.is_erasure()) expired_.add(departure.age);
  departure.changed_at <= slowest_sink() ? drop(key, values, departure) : put(rows_, key, values, departure);
}

void DepartedRows::clear() {
  rows_.clear();
  written_erasures_.clear();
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
      drop(rows_.key(entry), rows_.blob(entry, values_), departure);
      rows_.erase(entry);
    }
  }
  forget_oldest_erasures();
  return !entries.empty();
}

DepartedRows::Cursor DepartedRows::cursor_over(StateTable& table) const {
  return [next = table.snapshot(false), values = values_, departure = departure_]() -> std::optional<Stored> {
    const std::optional<StoredEntry> entry = next();
    if (!entry) return std::nullopt;
    return Stored{entry->key(), entry->blob(values), entry->get(departure)};
  };
}

}  // namespace weir
