#include "executor/ingest/time_index.h"

namespace weir {

void TimeIndex::Entry::take_in(const Entry& later) {
  stretch.last = later.stretch.last;
  times.add(later.times);
  bytes += later.bytes;
}

void TimeIndex::add(const StreamUpdate& update, LogPosition position, size_t time_leaf) {
  constexpr uint64_t least_bytes = uint64_t{32} << 10U;
  constexpr size_t most_entries = 1024;
  // Reading an update costs something even if it has few rows.
  constexpr uint64_t bytes_an_update = 256;
  Entry entry{{position, position}, TimeRange::none(), bytes_an_update + count_rows(update.batches) * sizeof(Instant)};
  for (const Batch& batch : update.batches) {
    const auto [least, greatest] =
        std::ranges::minmax(std::span(batch.columns[time_leaf]->values<int64_t>(), batch.size));
    entry.times.add({instant_at(least), instant_at(greatest)});
  }
  if (!entries_.empty() && entries_.back().bytes < least_bytes) return entries_.back().take_in(entry);
  entries_.push_back(entry);
  if (entries_.size() > most_entries) merge_old_entries();
}

/// No entry grows beyond a 16th of all that has come after it.
void TimeIndex::merge_old_entries() {
  uint64_t later_bytes = 0;
  std::deque<Entry> merged;
  for (; !entries_.empty(); entries_.pop_back()) {
    Entry& entry = entries_.back();
    later_bytes += entry.bytes;
    if (!merged.empty() && entry.bytes + merged.front().bytes <= later_bytes / 16) {
      entry.take_in(merged.front());
      merged.pop_front();
    }
    merged.push_front(entry);
  }
  entries_ = std::move(merged);
}

void TimeIndex::forget_before(LogPosition position) {
  while (!entries_.empty() && entries_.front().stretch.last < position) entries_.pop_front();
}

std::deque<TimeIndex::Stretch> TimeIndex::narrow(Stretch whole, const TimeRange& times) const {
  if (times.is_unbounded()) return {whole};
  std::deque<Stretch> parts;
  // Updates from before the first entry were stored by a release that had no index.
  bool may_have_rows = true;
  for (const Entry& entry : entries_) {
    const bool is_needed = entry.times.overlaps(times);
    if (!is_needed && may_have_rows && whole.first < entry.stretch.first)
      parts.push_back({whole.first, LogPosition{static_cast<uint64_t>(entry.stretch.first) - 1}});
    if (!is_needed) whole.first = std::max(whole.first, next(entry.stretch.last));
    may_have_rows = is_needed;
  }
  if (may_have_rows) parts.push_back(whole);
  return parts;
}

void TimeIndex::save(ByteWriter& out) const {
  out.count(entries_.size());
  for (const Entry& entry : entries_) out.fixed(entry);
}

void TimeIndex::restore(ByteReader& in) {
  entries_.resize(in.count());
  for (Entry& entry : entries_) in.fixed_into(entry);
}

}  // namespace weir
