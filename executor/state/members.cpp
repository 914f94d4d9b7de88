#include "executor/state/members.h"

#include <algorithm>

namespace weir {

// A set's head is stored plus one, so that the zero of a new entry reads as `no_entry`.

int64_t StateTable::add_member(EntryId entry, MemberSet set, std::string_view value, int64_t delta) {
  if (!members_) {
    members_ = std::make_unique<Members>();
    members_->table.tracking_ = tracking_;
  }
  StateTable& table = members_->table;
  std::string& member_key = members_->key;
  member_key.resize(Members::prefix_bytes + value.size());
  store(member_key.data(), entry);
  store(member_key.data() + sizeof entry, static_cast<uint16_t>(set));
  std::ranges::copy(value, member_key.data() + Members::prefix_bytes);

  // Links are not state, so they are written without marking a neighbour dirty.
  const auto link = [&](EntryId member, size_t offset, EntryId to) {
    if (member != no_entry) store(table.at(member) + table.fields_at_ + offset, to);
  };
  const auto [member, inserted] = table.insert(member_key);
  Members::Node node = table.get(member, Members::node);
  if (inserted) {
    node = {0, no_entry, load<EntryId>(head_at(entry, set)) - 1};
    link(node.next, offsetof(Members::Node, previous), member);
    store(head_at(entry, set), member + 1);
  }
  node.count += delta;
  table.set(member, Members::node, node);
  if (node.count != 0) return node.count;

  link(node.previous, offsetof(Members::Node, next), node.next);
  link(node.next, offsetof(Members::Node, previous), node.previous);
  if (node.previous == no_entry) store(head_at(entry, set), node.next + 1);
  if (tracking_) erased_.push_back({std::string(key(entry)), {{set, member_key.substr(Members::prefix_bytes)}}, true});
  table.erase(member);
  table.erased_.clear();
  return 0;
}

void StateTable::for_each_member(EntryId entry, MemberSet set,
                                 const std::function<void(std::string_view, int64_t)>& visit) const {
  for (EntryId member = load<EntryId>(head_at(entry, set)) - 1; member != no_entry;) {
    const Members::Node node = members_->table.get(member, Members::node);
    visit(members_->table.key(member).substr(Members::prefix_bytes), node.count);
    member = node.next;
  }
}

void StateTable::erase_members(EntryId entry) {
  if (!members_) return;
  StateTable& table = members_->table;
  for (uint32_t set = 0; set < layout_.member_sets; ++set) {
    for (EntryId member = load<EntryId>(head_at(entry, MemberSet{set})) - 1; member != no_entry;) {
      table.erase(std::exchange(member, table.get(member, Members::node).next));
    }
  }
  // The erasure of an entry stands for that of its members.
  table.erased_.clear();
}

void StateTable::take_member_changes(std::vector<Change>& changes) {
  if (!members_) return;
  for (const Change& change : members_->table.take_changes()) {
    const auto owner = load<EntryId>(change.key.data());
    const MemberSet set{load<uint16_t>(change.key.data() + sizeof owner)};
    changes.push_back({std::string(key(owner)), {{set, change.key.substr(Members::prefix_bytes)}}, false});
  }
}

}  // namespace weir
