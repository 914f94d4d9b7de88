#include "executor/operator/versions.h"

#include "executor/expression/packing.h"

namespace weir {

Versions::Versions(StateShard& state, size_t key_bytes, bool is_strict)
    : rows_(state, key_bytes), lag_(is_strict ? 1 : 0), layout_{.key_bytes = key_bytes} {}

void Versions::change(std::string_view key, std::span<const NetChange> changes) {
  rows_.change(key, changes);
  const EntryId entry = answers_.find(key);
  if (entry == no_entry) return;
  const auto [from, until] = answers_.get(entry, answer_);
  answers_.set(entry, answer_, {from, std::min(until, changes[0].time)});
}

Versions::Partner Versions::look_up(std::string_view key, uint32_t hash, Instant time) {
  constexpr size_t most_bytes = size_t{256} << 10U;
  if (answers_.bytes() > most_bytes) answers_.clear();
  const auto [record, from, until] = rows_.latest_at(key, time - lag_);
  const EntryId entry = answers_.insert(key, hash).entry;
  answers_.set(entry, answer_, {from, until});
  if (!record) return std::nullopt;
  answers_.set_blob(entry, values_, values_of_record(*record));
  return answers_.blob(entry, values_);
}

Instant Versions::next_after(std::string_view key, Instant time) {
  Instant next = end_of_time;
  rows_.ascend(key, time, [&](const TimedRows::Item& version) {
    if (version.time > time) next = version.time;
    return version.time == time;
  });
  return next;
}

Instant Versions::drop_before(std::string_view key, Instant seal) {
  size_t older = 0;
  Instant next = end_of_time;
  rows_.ascend(key, start_of_time, [&](const TimedRows::Item& version) {
    version.time < seal ? void(++older) : void(next = version.time);
    return version.time < seal;
  });
  if (older > 1) rows_.erase_while(key, [&older](const TimedRows::Item& /*version*/) { return older-- > 1; });
  return next;
}

void Versions::clear() {
  rows_.clear();
  answers_.clear();
}

}  // namespace weir
