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
  std::ranges::copy(stored.fields(), table_.at(entry) + table_.fields_at_);
  for (uint32_t slot = 0; slot < table_.layout_.blobs; ++slot)
    table_.set_blob(entry, BlobSlot{slot}, stored.blob(BlobSlot{slot}));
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

EntryId StateTable::Backing::fetch(std::string_view key, uint32_t hash) {
  const std::string name = name_of(key);
  const std::optional<std::string> value =
      is_erased(name) ? std::nullopt : store_->for_reading_patiently().get(prefix_ + name);
  return value ? add_stored({table_.layout_, split(name).first, *value}, hash, false) : no_entry;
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
    // An entry that comes in brings its present timer with it.
    table_.find(std::string_view(next_timer_).substr(sizeof(uint64_t)));
    remember_erased(std::string(name));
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
  table_.timers_.for_each([&](const TimerQueue::Timer& timer) {
    if (!table_.is_due_at(timer.entry, timer.due)) return;
    writer.add(Op::put, timer_name(timer.due).append(table_.key(timer.entry)));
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
  if (bytes > 0) store_->write(std::move(batches));
  table_.is_partial_ = table_.is_partial_ || table_.size() > 0;
  table_.release_all();
}

void StateTable::Backing::restore(std::string_view name, std::string_view value) {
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
  if (!has_records_ || !table_.layout_.timed) return;
  if (!table_.is_partial_) return store_->discard(prefix_ + std::string(timers));
  next_timer_.clear();
  fetch_due();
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
      if (stored) chunk.push_back(add_stored(*stored, hash_of(stored->key()), false));
    }
    visit(chunk);
    evict();
  }
}

}  // namespace weir
