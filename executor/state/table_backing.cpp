#include "executor/state/table_backing.h"

#include "executor/state/members.h"

namespace weir {
namespace {

using Op = StoreBatch::Op;

/// No key has this size, and it sorts after all that do.
constexpr std::string_view timers = "\xFF\xFF\xFF\xFF";
constexpr uint64_t sign_bit = uint64_t{1} << 63U;

std::string name_of(std::string_view key) {
  ByteWriter out;
  out.text(key);
  return out.take();
}

std::string name_of(std::string_view key, MemberSet set, std::string_view value) {
  std::string name = name_of(key);
  append_bytes(name, static_cast<uint16_t>(set));
  return name += value;
}

std::string timer_name(Instant due) {
  return std::string(timers) + sortable(static_cast<uint64_t>(micros_of(due)) ^ sign_bit);
}

/// The entry's key, and what follows it if this is a member.
std::pair<std::string_view, std::string_view> split(std::string_view name) {
  ByteReader in(name);
  const std::string_view key = in.text();
  return {key, in.rest()};
}

}  // namespace

/// Collects a table's writes in batches that are small enough for the allocator to use their memory again.
class StateTable::Backing::Writer {
 public:
  Writer(std::string_view prefix, const BatchSink& sink) : prefix_(prefix), sink_(sink) { batch_.set_prefix(prefix); }

  void add(Op op, std::string_view key, std::string_view value = {}) {
    constexpr size_t most_bytes = size_t{120} << 10U;
    constexpr size_t usual_write_bytes = 1024;
    batch_.add(op, key, value);
    if (batch_.bytes() + usual_write_bytes < most_bytes) return;
    flush();
    batch_.reserve(most_bytes);
  }

  void flush() {
    if (batch_.empty()) return;
    sink_(std::exchange(batch_, {}));
    batch_.set_prefix(prefix_);
  }

 private:
  std::string_view prefix_;
  const BatchSink& sink_;
  StoreBatch batch_;
};

void StateTable::Backing::forget() {
  if (std::exchange(has_records_, false)) store_->discard(prefix_);
  erased_.reset();
  set_filter(std::nullopt);
  filter_fits_below_ = SIZE_MAX;
  next_stored_due_ = end_of_time;
  next_timer_.clear();
}

void StateTable::Backing::remember_erased(const std::string& name) {
  if (!erased_) erased_ = std::make_unique<StateTable>(StateLayout{.key_bytes = sizeof(uint32_t) + table_.key_room_});
  erased_->insert(name);
}

void StateTable::Backing::note_erasure(EntryId entry) { remember_erased(name_of(table_.key(entry))); }

void StateTable::Backing::note_erasure(EntryId entry, MemberSet set, std::string_view value) {
  remember_erased(name_of(table_.key(entry), set, value));
}

EntryId StateTable::Backing::add_stored(const StoredEntry& stored, uint32_t hash, bool has_all_members) {
  const EntryId entry = table_.add_entry(stored.key(), hash);
  table_.assign(entry, stored);
  if (stored.due() != StoredEntry::unscheduled) table_.schedule(entry, stored.due());
  table_.mark_stored(entry);
  if (!has_all_members && table_.layout_.member_sets > 0) table_.raise(entry, lacks_members_flag);
  return entry;
}

void StateTable::Backing::add_stored_member(EntryId entry, std::string_view set_and_value, std::string_view count) {
  ByteReader in(set_and_value);
  const MemberSet set{in.fixed<uint16_t>()};
  if (static_cast<uint32_t>(set) >= table_.layout_.member_sets) throw DamagedRecord();
  const std::string_view key = table_.member_key(entry, set, in.rest());
  const auto [member, is_new] = table_.insert_member(entry, set, key, hash_of(key));
  if (!is_new) return;
  StateTable& members = table_.members_->table;
  Members::Node node = members.get(member, Members::node);
  node.count = ByteReader(count).fixed<int64_t>();
  members.set(member, Members::node, node);
  members.mark_stored(member);
}

EntryId StateTable::Backing::add_fetched(const StoredEntry& stored, uint32_t hash) {
  if (stored.due() != StoredEntry::unscheduled) remember_erased(timer_name(stored.due()).append(stored.key()));
  return add_stored(stored, hash, false);
}

EntryId StateTable::Backing::fetch(std::string_view key, uint32_t hash) {
  if (filter_ && !filter_->may_have(hash)) return no_entry;
  const std::string name = name_of(key);
  const std::optional<std::string> value =
      is_erased(name) ? std::nullopt : store_->for_reading_patiently().get(prefix_ + name);
  return value ? add_fetched({table_.layout_, split(name).first, *value}, hash) : no_entry;
}

void StateTable::Backing::fetch_member(EntryId entry, MemberSet set, std::string_view value) {
  const std::string name = name_of(table_.key(entry), set, value);
  if (is_erased(name)) return;
  if (const auto count = store_->for_reading_patiently().get(prefix_ + name))
    add_stored_member(entry, split(name).second, *count);
}

void StateTable::Backing::fetch_members(EntryId entry) {
  const auto cursor =
      store_->for_reading_patiently().scan(prefix_ + name_of(table_.key(entry)), std::string_view("\0", 1));
  while (cursor->next()) {
    const std::string_view name = cursor->key().substr(prefix_.size());
    if (!is_erased(name)) add_stored_member(entry, split(name).second, cursor->value());
  }
  table_.lower(entry, lacks_members_flag);
}

/// The entry, and then all its members if they are few.
void StateTable::Backing::copy_for_timer(EntryId entry, ByteWriter& out) {
  constexpr size_t most_bytes = 1024;
  out.count(0);
  encode(table_, entry, out);
  out.overwrite(0, static_cast<uint32_t>(out.bytes().size() - sizeof(uint32_t)));
  const size_t flag_at = out.bytes().size();
  // Restoring can evict an entry before its last members have been read.
  bool has_all = !table_.has(entry, lacks_members_flag) && !is_restoring_;
  out.flag(has_all);
  for (uint32_t set = 0; has_all && set < table_.layout_.member_sets; ++set) {
    table_.for_each_member(entry, MemberSet{set}, [&](std::string_view value, int64_t count) {
      has_all = has_all && out.bytes().size() - flag_at + value.size() <= most_bytes;
      if (!has_all) return;
      out.count(sizeof(uint16_t) + value.size());
      out.fixed(static_cast<uint16_t>(set));
      out.raw(value.data(), value.size());
      out.fixed(count);
    });
  }
  out.overwrite<uint8_t>(flag_at, has_all ? 1 : 0);
}

void StateTable::Backing::add_from_timer(std::string_view key, std::string_view copy) {
  ByteReader in(copy);
  const EntryId entry = add_fetched({table_.layout_, key, in.text()}, hash_of(key));
  if (!in.flag()) return;
  table_.lower(entry, lacks_members_flag);
  while (!in.rest().empty()) {
    const std::string_view set_and_value = in.text();
    add_stored_member(entry, set_and_value, in.raw(sizeof(int64_t)));
  }
}

void StateTable::Backing::fetch_due() {
  const auto cursor = store_->for_reading_patiently().scan(prefix_ + std::string(timers), next_timer_);
  next_stored_due_ = end_of_time;
  for (size_t count = 0; cursor->next(); ++count) {
    const std::string_view name = cursor->key().substr(prefix_.size());
    next_timer_ = name.substr(timers.size());
    if (count == chunk_entries) {
      next_stored_due_ = std::min(instant_at(static_cast<int64_t>(unsorted(next_timer_.data()) ^ sign_bit)),
                                  end_of_time - Duration{1});
      return;
    }
    if (!is_erased(name)) add_from_timer(std::string_view(next_timer_).substr(sizeof(uint64_t)), cursor->value());
  }
  next_timer_.clear();
}

void StateTable::Backing::encode(const StateTable& table, EntryId entry, ByteWriter& out) {
  out.raw(table.at(entry) + table.fields_at_, table.layout_.field_bytes);
  if (table.layout_.timed)
    out.fixed(table.has(entry, scheduled_flag) ? load<Instant>(table.at(entry) + table.due_at_)
                                               : StoredEntry::unscheduled);
  for (uint32_t slot = 0; slot < table.layout_.blobs; ++slot) out.text(table.blob(entry, BlobSlot{slot}));
}

void StateTable::Backing::save(const BatchSink& sink) {
  Writer writer(prefix_, sink);
  save_entries(writer, false);
  writer.flush();
}

/// The store takes writes `in_order` faster, but a checkpoint has no time to sort them.
void StateTable::Backing::save_entries(Writer& writer, bool in_order) {
  if (const std::unique_ptr<StateTable> erased = std::move(erased_)) {
    erased->for_each([&](EntryId entry) {
      const std::string_view name = erased->key(entry);
      const bool has_members =
          table_.layout_.member_sets > 0 && !name.starts_with(timers) && split(name).second.empty();
      writer.add(has_members ? Op::erase_prefix : Op::erase, name);
    });
  }
  ByteWriter name;
  ByteWriter value;
  table_.take_dirty(in_order, [&](EntryId entry) {
    name.clear();
    value.clear();
    name.text(table_.key(entry));
    encode(table_, entry, value);
    writer.add(Op::put, name.bytes(), value.bytes());
    has_records_ = true;
  });
  if (!table_.members_) return;
  StateTable& members = table_.members_->table;
  members.take_dirty(false, [&](EntryId member) {
    const std::string_view key = members.key(member);
    name.clear();
    value.clear();
    name.text(table_.key(load<EntryId>(key.data())));
    name.raw(key.data() + sizeof(EntryId), key.size() - sizeof(EntryId));
    value.fixed(members.get(member, Members::node).count);
    writer.add(Op::put, name.bytes(), value.bytes());
  });
}

void StateTable::Backing::save_timers(Writer& writer) {
  Instant first = end_of_time;
  ByteWriter copy;
  table_.timers_.for_each([&](const TimerQueue::Timer& timer) {
    if (!table_.is_due_at(timer.entry, timer.due)) return;
    copy.clear();
    copy_for_timer(timer.entry, copy);
    writer.add(Op::put, timer_name(timer.due).append(table_.key(timer.entry)), copy.bytes());
    first = std::min({first, timer.due, end_of_time - Duration{1}});
  });
  if (first == end_of_time) return;
  const std::string first_name = timer_name(first).substr(timers.size());
  next_timer_ = next_stored_due_ == end_of_time ? first_name : std::min(next_timer_, first_name);
  next_stored_due_ = std::min(next_stored_due_, first);
}

void StateTable::Backing::evict() {
  std::vector<StoreBatch> batches;
  size_t bytes = 0;
  const BatchSink collect = [&](StoreBatch batch) {
    bytes += batch.bytes();
    batches.push_back(std::move(batch));
    if (bytes < store_->bytes_at_once()) return;
    try {
      store_->write(std::exchange(batches, {}));
      bytes = 0;
    } catch (const UserError&) {
      // The store keeps them, and must be given the rest too. Its last write reports the failure.
      bytes = 1;
    }
  };
  Writer writer(prefix_, collect);
  save_entries(writer, true);
  save_timers(writer);
  writer.flush();
  try {
    if (bytes > 0) store_->write(std::move(batches));
  } catch (const UserError&) {
    // The store will write the timers later, but the entries stay in memory, so their copies must not come back.
    table_.for_each([this](EntryId entry) {
      if (table_.has(entry, scheduled_flag)) remember_erased(timer_name(table_.due(entry)).append(table_.key(entry)));
    });
    throw;
  }
  if (table_.size() > 0)
    heap_bytes_an_entry_ = (table_.heap_bytes_ + (table_.members_ ? table_.members_->bytes() : 0)) / table_.size();
  if (filter_) table_.for_each([this](EntryId entry) { filter_->add(hash_of(table_.key(entry))); });
  table_.is_partial_ = table_.is_partial_ || table_.size() > 0;
  table_.release_all();
  if (!is_restoring_) rebuild_filter();
}

void StateTable::Backing::set_filter(std::optional<KeyFilter> filter) {
  store_->recount_filters(filter_ ? filter_->bytes() : 0, filter ? filter->bytes() : 0);
  filter_ = std::move(filter);
}

/// A filter fills with erased keys too, so a full one is made afresh from the keys in the store.
void StateTable::Backing::rebuild_filter() {
  const size_t count = table_.total_size_;
  if (!table_.is_partial_ || (filter_ ? !filter_->is_full() : count >= filter_fits_below_)) return;
  set_filter(std::nullopt);
  // There is room to grow, since each rebuilding reads all keys.
  const size_t capacity = std::min(std::max<size_t>(4 * count, 1024), store_->room_for_a_filter());
  if (capacity < count / 2 * 3) {
    filter_fits_below_ = count / 2;
    return;
  }
  KeyFilter filter(capacity);
  const auto cursor = store_->for_reading().scan(prefix_, "");
  while (cursor->next() && !cursor->key().substr(prefix_.size()).starts_with(timers)) {
    const auto [key, member] = split(cursor->key().substr(prefix_.size()));
    if (member.empty()) filter.add(hash_of(key));
  }
  set_filter(std::move(filter));
}

void StateTable::Backing::reload() {
  const auto cursor = store_->for_reading().scan(prefix_, "");
  table_.clear();
  EntryId entry = no_entry;
  while (cursor->next() && !cursor->key().substr(prefix_.size()).starts_with(timers)) {
    const auto [key, member] = split(cursor->key().substr(prefix_.size()));
    if (member.empty()) entry = add_stored({table_.layout_, key, cursor->value()}, hash_of(key), true);
    if (!member.empty()) add_stored_member(entry, member, cursor->value());
  }
  table_.total_size_ = table_.size();
  // Clearing has discarded the records, so all is as if it had never been written.
  for (StateTable* table : {&table_, table_.members_ ? &table_.members_->table : &table_}) {
    table->for_each([table](EntryId each) { table->lower(each, clean_flag | stored_flag); });
    table->is_tracking_ = false;
    table->dirty_.clear();
  }
}

void StateTable::Backing::restore(std::string_view name, std::string_view value) {
  // The timers that count are those of the entries. Evicting writes them again.
  if (!std::exchange(is_restoring_, true) && table_.layout_.timed) store_->discard(prefix_ + std::string(timers));
  has_records_ = table_.is_tracking_ = true;
  if (name.starts_with(timers)) return;
  const auto [key, member] = split(name);
  if (member.empty()) ++table_.total_size_;
  // Once some entries are out, the others need to pass through memory only for their timers.
  if (table_.is_partial_ && (!member.empty() || !table_.layout_.timed)) return;
  if (member.empty()) {
    add_stored({table_.layout_, key, value}, hash_of(key), !table_.is_partial_);
  } else if (const EntryId entry = table_.find(key); entry != no_entry) {
    add_stored_member(entry, member, value);
  }
}

void StateTable::Backing::finish_restoring() {
  if (std::exchange(is_restoring_, false)) rebuild_filter();
}

EntryCursor StateTable::Backing::stored_entries() {
  evict();
  return [layout = table_.layout_, skipped = prefix_.size(),
          cursor = std::shared_ptr(store_->for_reading_patiently().scan(prefix_, ""))]() -> std::optional<StoredEntry> {
    while (cursor->next() && !cursor->key().substr(skipped).starts_with(timers)) {
      const auto [key, member] = split(cursor->key().substr(skipped));
      if (member.empty()) return StoredEntry(layout, key, cursor->value());
    }
    return std::nullopt;
  };
}

void StateTable::Backing::scan(const Visitor& visit) {
  const EntryCursor next = stored_entries();
  std::vector<EntryId> chunk;
  for (bool has_more = true; has_more; chunk.clear()) {
    while (has_more && chunk.size() < chunk_entries) {
      const std::optional<StoredEntry> stored = next();
      has_more = stored.has_value();
      if (stored) chunk.push_back(add_fetched(*stored, hash_of(stored->key())));
    }
    visit(chunk);
    evict();
  }
}

}  // namespace weir
