#include "executor/state/table_backing.h"

#include "executor/state/evicted_entries.h"
#include "executor/state/members.h"

namespace weir {
namespace {

using Op = StoreBatch::Op;

/// In a checkpoint of version 3, names that start so are an index of due times. They sort last, and are not needed.
constexpr std::string_view old_timers = "\xFF\xFF\xFF\xFF";

/// Whether an erased name stands for all names that start with it.
constexpr FieldSlot<bool> erases_members{};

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
  Writer(Backing& backing, const BatchSink& sink) : backing_(backing), sink_(sink) {
    batch_.set_prefix(backing.prefix_);
  }

  void add(Op op, std::string_view name, std::string_view value = {}) {
    constexpr size_t most_bytes = size_t{120} << 10U;
    constexpr size_t usual_write_bytes = 1024;
    batch_.add(op, name, value);
    if (batch_.bytes() + usual_write_bytes < most_bytes) return;
    flush();
    batch_.reserve(most_bytes);
  }

  /// `set_and_value` is empty for the entry itself.
  void put(std::string_view key, std::string_view set_and_value, std::string_view value) {
    name_.clear();
    name_.text(key);
    name_.raw(set_and_value.data(), set_and_value.size());
    add(Op::put, name_.bytes(), value);
    backing_.has_records_ = true;
  }

  /// Room for making a value.
  ByteWriter& value() {
    value_.clear();
    return value_;
  }

  void flush() {
    if (batch_.empty()) return;
    sink_(std::exchange(batch_, {}));
    batch_.set_prefix(backing_.prefix_);
  }

 private:
  Backing& backing_;
  const BatchSink& sink_;
  StoreBatch batch_;
  ByteWriter name_;
  ByteWriter value_;
};

void StateTable::Backing::forget() {
  if (std::exchange(has_records_, false)) store_->discard(prefix_);
  erased_.reset();
  unfinished_ = no_entry;
}

void StateTable::Backing::remember_erased(const std::string& name, bool with_members) {
  if (!erased_)
    erased_ = std::make_unique<StateTable>(
        StateLayout{.key_bytes = sizeof(uint32_t) + table_.key_room_, .field_bytes = sizeof(bool)});
  erased_->set(erased_->insert(name).entry, erases_members, with_members);
}

/// The store is slow to find all names that start with another, so a few members are erased one by one.
void StateTable::Backing::note_erasure(EntryId entry) {
  const bool with_members = table_.has(entry, lacks_members_flag) || table_.has_many_members(entry);
  remember_erased(name_of(table_.key(entry)), with_members);
  if (with_members) return;
  table_.for_each_resident_member(entry, [&](EntryId member) {
    const StateTable& members = table_.members_->table;
    if (members.has(member, stored_flag))
      remember_erased(name_of(table_.key(entry)).append(Members::set_and_value(members.key(member))), false);
  });
}

void StateTable::Backing::note_erasure(EntryId entry, MemberSet set, std::string_view value) {
  remember_erased(name_of(table_.key(entry), set, value), false);
}

void StateTable::Backing::add_stored_member(EntryId entry, std::string_view set_and_value, std::string_view count) {
  table_.load_member(entry, set_and_value, ByteReader(count).fixed<int64_t>(), saved_flags);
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

void StateTable::Backing::save_erasures(Writer& writer) {
  const std::unique_ptr<StateTable> erased = std::move(erased_);
  if (!erased) return;
  erased->for_each([&](EntryId name) {
    writer.add(erased->get(name, erases_members) ? Op::erase_prefix : Op::erase, erased->key(name));
  });
  writer.flush();
}

void StateTable::Backing::save_entry(Writer& writer, EntryId entry) {
  ByteWriter& value = writer.value();
  table_.encode(entry, value);
  writer.put(table_.key(entry), {}, value.bytes());
}

void StateTable::Backing::save_member(Writer& writer, EntryId member) {
  const StateTable& members = table_.members_->table;
  const std::string_view key = members.key(member);
  ByteWriter& value = writer.value();
  value.fixed(members.get(member, Members::node).count);
  writer.put(table_.key(load<EntryId>(key.data())), Members::set_and_value(key), value.bytes());
}

void StateTable::Backing::save_evicted(Writer& writer) {
  if (!table_.evicted_) return;
  table_.evicted_->for_each_unsaved([&](std::string_view key, std::string_view set_and_value, std::string_view value) {
    writer.put(key, set_and_value, value);
  });
}

void StateTable::Backing::save(const BatchSink& sink) {
  Writer writer(*this, sink);
  save_erasures(writer);
  save_evicted(writer);
  table_.take_dirty([&](EntryId entry) { save_entry(writer, entry); });
  if (table_.members_) table_.members_->table.take_dirty([&](EntryId member) { save_member(writer, member); });
  writer.flush();
}

void StateTable::Backing::write_to_store(const std::function<void(const BatchSink&)>& produce) {
  std::vector<StoreBatch> batches;
  size_t bytes = 0;
  produce([&](StoreBatch batch) {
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
  });
  if (bytes > 0) store_->write(std::move(batches));
}

void StateTable::Backing::write(std::span<const EntryId> entries) {
  if (entries.empty() && !erased_) return;
  // Writes that fail wait in memory, so none is added to those.
  store_->for_reading();
  write_to_store([&](const BatchSink& sink) {
    Writer writer(*this, sink);
    save_erasures(writer);
    for (const EntryId entry : entries) {
      if (!table_.has(entry, clean_flag)) save_entry(writer, entry);
      table_.raise(entry, saved_flags);
      table_.for_each_resident_member(entry, [&](EntryId member) {
        if (!table_.members_->table.has(member, clean_flag)) save_member(writer, member);
        table_.members_->table.raise(member, saved_flags);
      });
    }
    writer.flush();
  });
}

EntryCursor StateTable::Backing::sorted_entries() {
  write_to_store([this](const BatchSink& sink) { save(sink); });
  return [layout = table_.layout_, skipped = prefix_.size(),
          cursor = std::shared_ptr(store_->for_reading_patiently().scan(prefix_, ""))]() -> std::optional<StoredEntry> {
    while (cursor->next() && !cursor->key().substr(skipped).starts_with(old_timers)) {
      const auto [key, member] = split(cursor->key().substr(skipped));
      if (member.empty()) return StoredEntry(layout, key, cursor->value());
    }
    return std::nullopt;
  };
}

void StateTable::Backing::restore(std::string_view name, std::string_view value) {
  has_records_ = table_.is_tracking_ = true;
  if (name.starts_with(old_timers)) return remember_erased(std::string(old_timers), true);
  const auto [key, member] = split(name);
  if (member.empty()) {
    ++table_.total_size_;
    unfinished_ = table_.load_entry({table_.layout_, key, value}, hash_of(key), saved_flags);
  } else if (unfinished_ != no_entry && table_.has_key(unfinished_, key)) {
    add_stored_member(unfinished_, member, value);
  }
}

}  // namespace weir
