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
  /// Each returns whether it came to the end of the map. The first starts at `from`, and the second just before it.
  bool ascend(std::string_view owner, std::string_view from, const Visitor& visit);
  bool descend(std::string_view owner, std::string_view from, const Visitor& visit);
  struct Gap {
    /// The last key before the given one.
    std::optional<std::string_view> before;
    /// No key lies between the given one and this. If there is none, no key follows at all.
    std::optional<std::string_view> bound;
  };
  /// It is valid until the next call, and much quicker than `descend`.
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
  /// Each is a key and a value. Above the leaves, those are a child's least key and its id.
  BlobSlot items_;
  /// 0 for a leaf.
  FieldSlot<uint32_t> level_;
  /// Only the root's counts.
  FieldSlot<NodeId> last_id_;
  StateTable& nodes_;
  std::string key_;
  std::string found_;
  std::string bound_;
};

}  // namespace weir
