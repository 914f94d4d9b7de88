#pragma once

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

  StateTable table{{.key_bytes = 20, .field_bytes = sizeof(Node)}};
  std::string key;
};

}  // namespace weir
