#include "executor/state/evicted_entries.h"

#include <algorithm>

#include "executor/column/text_watch.h"
#include "executor/state/members.h"
#include "executor/state/table_backing.h"

namespace weir {
namespace {

/// All flags of an entry's header lie in its highest byte.
constexpr unsigned flags_shift = 24;

uint32_t read_flags(ByteReader& in) { return uint32_t{in.fixed<uint8_t>()} << flags_shift; }

}  // namespace

StateTable::Evicted::Evicted(StateTable& table, Backing& backing)
    : table_(table), backing_(backing), records_(backing.store()) {}

/// Returns whether the record holds anything that the store lacks.
bool StateTable::Evicted::write_record(EntryId entry, bool has_members_in_store, ByteWriter& out) const {
  uint32_t common_flags = saved_flags;
  const auto write_flags = [&](uint32_t header) {
    out.fixed(static_cast<uint8_t>((header & (saved_flags | lacks_members_flag)) >> flags_shift));
    common_flags &= header;
  };
  table_.copy_entry(entry, out);
  write_flags(table_.header(entry) | (has_members_in_store ? lacks_members_flag : 0));
  if (has_members_in_store) return false;
  table_.for_each_resident_member(entry, [&](EntryId member) {
    const StateTable& members = table_.members_->table;
    out.text(Members::set_and_value(members.key(member)));
    out.fixed(members.get(member, Members::node).count);
    write_flags(members.header(member));
  });
  return common_flags != saved_flags;
}

EntryId StateTable::Evicted::load_record(std::string_view record, bool is_saved) {
  const uint32_t more_flags = is_saved ? saved_flags : is_partly_saved_ ? stored_flag : 0;
  ByteReader in(record);
  const StoredEntry stored = CopiedEntry(in).decode(table_.layout_);
  const EntryId entry = table_.load_entry(stored, hash_of(stored.key()), read_flags(in) | more_flags);
  while (!in.rest().empty()) {
    const std::string_view set_and_value = in.text();
    const auto count = in.fixed<int64_t>();
    table_.load_member(entry, set_and_value, count, read_flags(in) | more_flags);
  }
  return entry;
}

SpilledRecords::Receiver StateTable::Evicted::loader() {
  return [this](std::string_view record, bool is_saved) { load_record(record, is_saved); };
}

void StateTable::Evicted::write_entries() {
  std::vector<std::pair<Instant, EntryId>> order;
  std::vector<EntryId> with_many_members;
  order.reserve(table_.size());
  table_.for_each([&](EntryId entry) {
    const bool is_scheduled = table_.has(entry, scheduled_flag);
    order.emplace_back(
        is_scheduled ? std::min(table_.due(entry), SpilledRecords::never - Duration{1}) : SpilledRecords::never, entry);
    if (table_.has_many_members(entry)) with_many_members.push_back(entry);
  });
  if (!std::ranges::is_sorted(order)) std::ranges::sort(order);
  backing_.write(with_many_members);
  records_.add(order.size(), [&](size_t number, ByteWriter& out) -> SpilledRecords::Facts {
    const auto [due, entry] = order[number];
    const bool has_members_in_store = std::ranges::binary_search(with_many_members, entry);
    return {hash_of(table_.key(entry)), due, write_record(entry, has_members_in_store, out)};
  });
}

size_t StateTable::Evicted::bytes() const {
  const size_t count = table_.total_size_ - table_.size();
  // The last eviction may have had unusually large entries. Without members, their records set a bound.
  const size_t most_heap_bytes = table_.layout_.member_sets == 0 ? records_.bytes() : SIZE_MAX;
  return count * (table_.stride_ * 3 / 2) + std::min(count * heap_bytes_an_entry_, most_heap_bytes);
}

void StateTable::Evicted::evict() {
  // A watcher could throw while a leftover is half loaded.
  const TextWatch unwatched({});
  if (!is_scanning_) records_.take_leftovers(table_.size() * table_.stride_, loader());
  if (const EntryId entry = backing_.take_unfinished(); entry != no_entry && table_.layout_.member_sets > 0)
    table_.raise(entry, lacks_members_flag);
  write_entries();
  if (table_.size() > 0) {
    heap_bytes_an_entry_ = (table_.heap_bytes_ + (table_.members_ ? table_.members_->bytes() : 0)) / table_.size();
    table_.is_partial_ = true;
  }
  table_.release_all();
}

EntryId StateTable::Evicted::fetch(std::string_view key, uint32_t hash) {
  EntryId entry = no_entry;
  const auto load_if_wanted = [&](std::string_view record, bool is_saved) {
    ByteReader in(record);
    if (CopiedEntry(in).key == key) entry = load_record(record, is_saved);
    return entry != no_entry;
  };
  records_.take(hash, std::cref(load_if_wanted));
  return entry;
}

void StateTable::Evicted::fetch_due(Instant time) { records_.take_due(time, loader()); }

void StateTable::Evicted::fetch_all() {
  records_.take_all(loader(), [] {});
}

void StateTable::Evicted::scan(const Visitor& visit) {
  const auto stop = [](bool* is_scanning) { *is_scanning = false; };
  const std::unique_ptr<bool, decltype(stop)> at_end(&(is_scanning_ = true), stop);
  table_.scan_resident(visit);
  std::vector<EntryId> chunk;
  const auto add_to_chunk = [&](std::string_view record, bool is_saved) {
    chunk.push_back(load_record(record, is_saved));
  };
  const auto visit_chunk = [&] {
    visit(std::exchange(chunk, {}));
    if (backing_.store().is_over_budget()) table_.try_to_evict();
  };
  records_.take_all(std::cref(add_to_chunk), [&] {
    if (chunk.size() >= chunk_entries / 2 || table_.heap_bytes_ > backing_.store().bytes_at_once()) visit_chunk();
  });
  if (!chunk.empty()) visit_chunk();
}

EntryCursor StateTable::Evicted::entries() const {
  return [layout = table_.layout_, next = records_.reader(false)]() -> std::optional<StoredEntry> {
    const std::optional<std::string_view> record = next();
    if (!record) return std::nullopt;
    ByteReader in(*record);
    return CopiedEntry(in).decode(layout);
  };
}

void StateTable::Evicted::for_each_unsaved(const Saver& save) {
  is_partly_saved_ = true;
  for (const SpilledRecords::Reader next = records_.reader(true); const auto record = next();) {
    ByteReader in(*record);
    const auto [key, value] = CopiedEntry(in);
    if ((read_flags(in) & clean_flag) == 0) save(key, {}, value);
    while (!in.rest().empty()) {
      const std::string_view set_and_value = in.text();
      const std::string_view count = in.raw(sizeof(int64_t));
      if ((read_flags(in) & clean_flag) == 0) save(key, set_and_value, count);
    }
  }
  records_.mark_saved();
  is_partly_saved_ = false;
}

}  // namespace weir
