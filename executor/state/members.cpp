#include "executor/state/members.h"

#include <algorithm>

#include "executor/state/table_backing.h"

namespace weir {

// A set's head is stored plus one, so that the zero of a new entry reads as `no_entry`.

std::string_view StateTable::member_key(EntryId entry, MemberSet set, std::string_view value) {
  if (!members_) {
    members_ = std::make_unique<Members>();
    members_->table.is_tracking_ = is_tracking_;
  }
  std::string& key = members_->key;
  key.resize(Members::prefix_bytes + value.size());
  store(key.data(), entry);
  store(key.data() + sizeof entry, static_cast<uint16_t>(set));
  std::ranges::copy(value, key.data() + Members::prefix_bytes);
  return key;
}

/// Links are not state, so they are written without marking a neighbour dirty.
void StateTable::link_member(EntryId member, size_t offset, EntryId to) {
  if (member != no_entry) store(members_->table.at(member) + members_->table.fields_at_ + offset, to);
}

StateTable::Found StateTable::insert_member(EntryId entry, MemberSet set, std::string_view value) {
  const std::string_view key = member_key(entry, set, value);
  const Found found = members_->table.insert(key);
  if (!found.inserted) return found;
  const EntryId next = load<EntryId>(head_at(entry, set)) - 1;
  members_->table.set(found.entry, Members::node, {0, no_entry, next});
  link_member(next, offsetof(Members::Node, previous), found.entry);
  store(head_at(entry, set), found.entry + 1);
  if (members_->table.size() % 64 == 0) recount();
  return found;
}

int64_t StateTable::add_member(EntryId entry, MemberSet set, std::string_view value, int64_t delta) {
  if (has(entry, lacks_members_flag)) {
    const std::string_view key = member_key(entry, set, value);
    if (members_->table.find(key) == no_entry) backing_->fetch_member(entry, set, value);
  }
  const EntryId member = insert_member(entry, set, value).entry;
  StateTable& table = members_->table;
  Members::Node node = table.get(member, Members::node);
  node.count += delta;
  table.set(member, Members::node, node);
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
  for (EntryId member = load<EntryId>(head_at(entry, set)) - 1; member != no_entry;) {
    const Members::Node node = members_->table.get(member, Members::node);
    visit(members_->table.key(member).substr(Members::prefix_bytes), node.count);
    member = node.next;
  }
}

/// In the store, the erasure of an entry stands for that of its members.
void StateTable::erase_members(EntryId entry) {
  if (!members_) return;
  StateTable& table = members_->table;
  for (uint32_t set = 0; set < layout_.member_sets; ++set) {
    for (EntryId member = load<EntryId>(head_at(entry, MemberSet{set})) - 1; member != no_entry;) {
      table.erase(std::exchange(member, table.get(member, Members::node).next));
    }
  }
}

}  // namespace weir
