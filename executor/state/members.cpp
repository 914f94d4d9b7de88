#include "executor/state/members.h"

#include <algorithm>

#include "executor/state/table_backing.h"

namespace weir {

StateTable::Members& StateTable::members() {
  if (!members_) {
    members_ = std::make_unique<Members>();
    members_->table.is_tracking_ = is_tracking_;
  }
  return *members_;
}

std::string_view StateTable::member_key(EntryId entry, MemberSet set, std::string_view value) {
  std::string& buffer = members().key;
  buffer.resize(Members::prefix_bytes + value.size());
  return Members::write_key(buffer.data(), entry, set, value);
}

/// Links are not state, so they are written without marking a neighbour dirty.
void StateTable::link_member(EntryId member, size_t offset, EntryId to) {
  if (member != no_entry) store(members_->table.at(member) + members_->table.fields_at_ + offset, to);
}

StateTable::Found StateTable::insert_member(EntryId entry, MemberSet set, std::string_view key, uint32_t hash) {
  const Found found = members_->table.insert(key, hash);
  if (!found.inserted) return found;
  const EntryId next = first_member(entry, set);
  members_->table.set(found.entry, Members::node, {0, no_entry, next});
  link_member(next, offsetof(Members::Node, previous), found.entry);
  store(head_at(entry, set), found.entry + 1);
  if (members_->table.size() % 64 == 0) recount();
  return found;
}

/// A member that is in memory already is newer than this one, and stays.
void StateTable::load_member(EntryId entry, std::string_view set_and_value, int64_t count, uint32_t flags) {
  ByteReader in(set_and_value);
  const MemberSet set{in.fixed<uint16_t>()};
  if (static_cast<uint32_t>(set) >= layout_.member_sets) throw DamagedRecord();
  const std::string_view key = member_key(entry, set, in.rest());
  const auto [member, is_new] = insert_member(entry, set, key, hash_of(key));
  if (!is_new) return;
  StateTable& table = members_->table;
  Members::Node node = table.get(member, Members::node);
  node.count = count;
  table.set(member, Members::node, node);
  table.give_flags(member, flags);
}

bool StateTable::has_many_members(EntryId entry) const {
  constexpr size_t most_bytes = 2048;
  size_t bytes = 0;
  for (uint32_t set = 0; set < layout_.member_sets; ++set) {
    for (EntryId member = first_member(entry, MemberSet{set}); member != no_entry && bytes <= most_bytes;
         member = members_->table.get(member, Members::node).next)
      bytes += sizeof(Members::Node) + members_->table.key(member).size();
  }
  return bytes > most_bytes;
}

int64_t StateTable::add_member(EntryId entry, MemberSet set, std::string_view value, int64_t delta) {
  MemberChange change{entry, value, delta};
  add_members(set, {&change, 1});
  return change.count;
}

[[gnu::flatten]] void StateTable::add_members(MemberSet set, std::span<MemberChange> changes) {
  std::string& buffer = members().keys;
  size_t bytes = 0;
  for (const MemberChange& change : changes) bytes += Members::prefix_bytes + change.value.size();
  if (buffer.size() < bytes) buffer.resize(bytes);
  const auto for_each_key = [&](auto visit) {
    for (size_t i = 0, at = 0; i < changes.size(); at += Members::prefix_bytes + changes[i++].value.size())
      visit(i, std::span(buffer).subspan(at, Members::prefix_bytes + changes[i].value.size()));
  };
  // A key that was only just written would be slow to read, so each pass ends before the next.
  std::array<uint32_t, preloaded_keys> hashes;
  for_each_key(
      [&](size_t i, std::span<char> key) { Members::write_key(key.data(), changes[i].entry, set, changes[i].value); });
  for_each_key([&](size_t i, std::span<char> key) { hashes.at(i) = hash_of({key.data(), key.size()}); });
  members_->table.preload_keys(changes.size(), [&](size_t i) { return hashes[i]; });
  for_each_key([&](size_t i, std::span<char> key) {
    changes[i].count = add_member(changes[i].entry, set, {key.data(), key.size()}, hashes[i], changes[i].count);
  });
}

int64_t StateTable::add_member(EntryId entry, MemberSet set, std::string_view key, uint32_t hash, int64_t delta) {
  const std::string_view value = key.substr(Members::prefix_bytes);
  if (has(entry, lacks_members_flag) && members_->table.find(key, hash) == no_entry)
    backing_->fetch_member(entry, set, value);
  const EntryId member = insert_member(entry, set, key, hash).entry;
  StateTable& table = members_->table;
  Members::Node node = table.get(member, Members::node);
  node.count += delta;
  table.set(member, Members::node, node);
  if (!members_->indexes.empty()) update_index(entry, set, member, node.count);
  if (node.count != 0) return node.count;

  link_member(node.previous, offsetof(Members::Node, next), node.next);
  link_member(node.next, offsetof(Members::Node, previous), node.previous);
  if (node.previous == no_entry) store(head_at(entry, set), node.next + 1);
  if (table.has(member, stored_flag)) backing_->note_erasure(entry, set, value);
  table.erase(member);
  return 0;
}

void StateTable::for_each_member(EntryId entry, MemberSet set,
                                 const std::function<void(std::string_view, int64_t)>& visit) {
  if (has(entry, lacks_members_flag)) backing_->fetch_members(entry);
  for (EntryId member = first_member(entry, set); member != no_entry;) {
    const Members::Node node = members_->table.get(member, Members::node);
    visit(members_->table.key(member).substr(Members::prefix_bytes), node.count);
    member = node.next;
  }
}

void StateTable::update_index(EntryId entry, MemberSet set, EntryId member, int64_t count) {
  const auto found = members_->indexes.find({entry, set});
  if (found == members_->indexes.end() || !found->second) return;
  MemberIndex& index = *found->second;
  members_->indexed -= index.size();
  index.set(member, count);
  members_->indexed += index.size();
  if (index.size() == 0) members_->indexes.erase(found);
}

const MemberIndex* StateTable::index_of(EntryId entry, MemberSet set, MemberOrder order) {
  if (!members_) return nullptr;
  const auto found = members_->indexes.find({entry, set});
  if (found == members_->indexes.end()) return nullptr;
  if (found->second) return found->second.get();
  const StateTable& table = members_->table;
  auto index = std::make_unique<MemberIndex>(
      order, [&table](EntryId member) { return table.key(member).substr(Members::prefix_bytes); });
  for (EntryId member = first_member(entry, set); member != no_entry; member = table.get(member, Members::node).next)
    index->set(member, table.get(member, Members::node).count);
  if (index->size() == 0) return nullptr;
  members_->indexed += index->size();
  recount();
  return (found->second = std::move(index)).get();
}

void StateTable::for_each_member_from(EntryId entry, MemberSet set, MemberOrder order,
                                      const MemberIndex::Test& is_before, const MemberIndex::Visitor& visit) {
  constexpr size_t most_unindexed = 128;
  if (const MemberIndex* index = index_of(entry, set, order)) return index->ascend(is_before, visit);
  size_t size = 0;
  const auto visit_any = [&](std::string_view value, int64_t count) {
    ++size;
    if (!is_before || !is_before(value)) visit(value, count);
  };
  for_each_member(entry, set, std::cref(visit_any));
  if (size > most_unindexed) members_->indexes.try_emplace({entry, set});
}

/// `Backing::note_erasure` sees to those in the store.
void StateTable::erase_members(EntryId entry) {
  if (!members_) return;
  StateTable& table = members_->table;
  for (uint32_t set = 0; set < layout_.member_sets; ++set) {
    if (const auto index = members_->indexes.extract({entry, MemberSet{set}}); index && index.mapped())
      members_->indexed -= index.mapped()->size();
    for (EntryId member = first_member(entry, MemberSet{set}); member != no_entry;) {
      table.erase(std::exchange(member, table.get(member, Members::node).next));
    }
  }
}

}  // namespace weir
