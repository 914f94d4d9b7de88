#pragma once

#include <map>

#include "executor/state/state_table.h"

namespace weir {

/// The members of all sets of one table, private to it. Each is keyed by its owner, set and value, and linked to the
/// others of its set.
struct StateTable::Members {
  struct Node {
    int64_t count;
    EntryId previous;
    EntryId next;
  };

  static constexpr size_t prefix_bytes = sizeof(EntryId) + sizeof(uint16_t);
  static constexpr FieldSlot<Node> node{};

  static std::string_view write_key(char* to, EntryId entry, MemberSet set, std::string_view value) {
    store(to, entry);
    store(to + sizeof entry, static_cast<uint16_t>(set));
    copy_bytes(to + prefix_bytes, value);
    return {to, prefix_bytes + value.size()};
  }

  static std::string_view set_and_value(std::string_view key) { return key.substr(sizeof(EntryId)); }

  size_t bytes() const { return table.bytes() + indexed * MemberIndex::bytes_a_member; }

  /// The sets that are known to be large, each with its index if that has been made.
  std::map<std::pair<EntryId, MemberSet>, std::unique_ptr<MemberIndex>> indexes;
  /// How many members those indexes have together.
  size_t indexed = 0;
  StateTable table{{.key_bytes = 20, .field_bytes = sizeof(Node)}};
  /// Room for the key of a member that is fetched, and for those that are being added.
  std::string key;
  std::string keys;
};

template <class MemberVisitor>
void StateTable::for_each_resident_member(EntryId entry, MemberVisitor visit) const {
  for (uint32_t set = 0; set < layout_.member_sets; ++set) {
    for (EntryId member = first_member(entry, MemberSet{set}); member != no_entry;
         member = members_->table.get(member, Members::node).next)
      visit(member);
  }
}

}  // namespace weir
