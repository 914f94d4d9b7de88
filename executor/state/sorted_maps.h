#pragma once

#include <functional>

#include "executor/state/state_shard.h"

namespace weir {

/// One sorted map from bytes to bytes for each owner, such as a join key. Each is a B+ tree whose nodes are entries of
/// one `StateTable`, so it is checkpointed and spilled as any state is. Nodes split when they are full and go when they
/// are empty; they are never merged.
class SortedMaps {
 public:
  /// Gets the place of a key in `keys` and its present value, and returns its new value. Nothing means no value. What
  /// it returns must stay valid until it is called again.
  using Editor = std::function<std::optional<std::string_view>(size_t index, std::optional<std::string_view> value)>;
  /// Returns whether to go on. It must not change the maps.
  using Visitor = std::function<bool(std::string_view key, std::string_view value)>;

  /// `owner_bytes` is the usual size of an owner.
  SortedMaps(StateShard& state, size_t owner_bytes);

  /// Changes the values of `keys`, which must ascend strictly.
  void update(std::string_view owner, std::span<const std::string_view> keys, const Editor& edit);
  /// Visits the keys from `from` on, and returns whether it came to the end of the map.
  bool ascend(std::string_view owner, std::string_view from, const Visitor& visit);
  /// Visits the keys before `from` in descending order, and returns whether it came to the start of the map.
  bool descend(std::string_view owner, std::string_view from, const Visitor& visit);

  struct Gap {
    /// The last key before the given one.
    std::optional<std::string_view> before;
    /// No key lies between the given one and this. If there is none, no key follows at all.
    std::optional<std::string_view> bound;
  };
  /// Finds the neighbours of `key`, much quicker than `descend` would. The result is valid until the next call.
  Gap gap_at(std::string_view owner, std::string_view key);

  void erase_all(std::string_view owner);
  /// Erases the maps of all owners.
  void clear() { nodes_.clear(); }

 private:
  using NodeId = uint64_t;
  struct Node;
  struct Walk;
  class Update;

  std::string_view key_of(std::string_view owner, NodeId id);
  /// A missing root is an empty leaf.
  Node read(std::string_view owner, NodeId id, std::optional<uint32_t> level);
  void write(std::string_view owner, NodeId id, uint32_t level, std::string_view items);
  void erase(std::string_view owner, NodeId id);
  void erase_tree(std::string_view owner, NodeId id, std::optional<uint32_t> level);
  bool walk(const Walk& request, NodeId id, std::optional<uint32_t> level);

  StateLayout layout_;
  /// A node's items, each a key and a value. Above the leaves, an item is a child's least key and its id.
  BlobSlot items_;
  /// 0 for a leaf.
  FieldSlot<uint32_t> level_;
  /// The greatest id that a node of the tree has been given. Only the root keeps this.
  FieldSlot<NodeId> last_id_;
  StateTable& nodes_;
  std::string key_;
  std::string found_;
  std::string bound_;
};

}  // namespace weir
