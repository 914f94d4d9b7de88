#include "executor/state/sorted_maps.h"

#include <bit>

namespace weir {
namespace {

constexpr uint64_t root_id = 0;
constexpr size_t full_node_bytes = 2048;

struct MapItem {
  std::string_view key;
  std::string_view value;

  uint64_t child() const { return ByteReader(value).fixed<uint64_t>(); }
};

/// Most keys differ in their first eight bytes, which need no call to compare.
bool is_before(std::string_view a, std::string_view b) {
  if (a.size() < sizeof(uint64_t) || b.size() < sizeof(uint64_t) ||
      load<uint64_t>(a.data()) == load<uint64_t>(b.data()))
    return a < b;
  return __builtin_bswap64(load<uint64_t>(a.data())) < __builtin_bswap64(load<uint64_t>(b.data()));
}

std::vector<MapItem> items_in(std::string_view bytes) {
  std::vector<MapItem> items;
  items.reserve(bytes.size() / 32);
  for (ByteReader in(bytes); !in.rest().empty();) items.push_back({in.text(), in.text()});
  return items;
}

void append_item(ByteWriter& out, std::string_view key, std::string_view value) {
  out.text(key);
  out.text(value);
}

void append_child(ByteWriter& out, std::string_view least_key, uint64_t id) {
  const auto bytes = std::bit_cast<std::array<char, sizeof id>>(id);
  append_item(out, least_key, {bytes.data(), bytes.size()});
}

/// Cuts a node's items into nodes that are about half full. Each has two items, so that a tree of huge keys has a top.
std::vector<std::string_view> pieces_of(std::string_view items) {
  std::vector<std::string_view> pieces;
  while (!items.empty()) {
    ByteReader in(items);
    const auto taken = [&] { return items.size() - in.rest().size(); };
    for (size_t count = 0;
         items.size() > full_node_bytes && !in.rest().empty() && (count < 2 || taken() < full_node_bytes / 2);
         ++count) {
      in.text();
      in.text();
    }
    items.remove_prefix(pieces.emplace_back(items.substr(0, taken() == 0 ? items.size() : taken())).size());
  }
  return pieces;
}

}  // namespace

/// A copy, since reading another node can move the entries of the table.
struct SortedMaps::Node {
  std::string bytes;
  uint32_t level = 0;
  NodeId last_id = root_id;
};

struct SortedMaps::Walk {
  std::string_view owner;
  std::string_view from;
  bool ascends;
  const Visitor& visit;
};

/// One call of `update`. It visits each node once, with all the keys that fall in it.
class SortedMaps::Update {
 public:
  Update(SortedMaps& maps, std::string_view owner, std::span<const std::string_view> keys, const Editor& edit)
      : maps_(maps), owner_(owner), keys_(keys), edit_(edit) {}

  void run() {
    const Node root = maps_.read(owner_, root_id, std::nullopt);
    last_id_ = root.last_id;
    std::string items = merged(root, 0, keys_.size());
    if (items.empty()) return maps_.erase(owner_, root_id);
    uint32_t level = root.level;
    while (pieces_of(items).size() > 1) {
      ByteWriter parent;
      write_pieces(items, level++, {}, ++last_id_, parent);
      items = parent.take();
    }
    maps_.write(owner_, root_id, level, items);
    maps_.nodes_.set(maps_.nodes_.find(maps_.key_of(owner_, root_id)), maps_.last_id_, last_id_);
  }

 private:
  /// The node's items once the keys from `first` to `end` have been changed.
  std::string merged(const Node& node, size_t first, size_t end) {
    ByteWriter out;
    out.reserve(node.bytes.size() + 128);
    const std::vector<MapItem> items = items_in(node.bytes);
    node.level == 0 ? merge_leaf(items, first, end, out) : merge_children(items, node.level - 1, first, end, out);
    return out.take();
  }

  void merge_leaf(std::span<const MapItem> items, size_t first, size_t end, ByteWriter& out) const {
    auto item = items.begin();
    for (size_t i = first; i < end; ++i) {
      for (; item != items.end() && is_before(item->key, keys_[i]); ++item) append_item(out, item->key, item->value);
      const bool is_there = item != items.end() && item->key == keys_[i];
      if (const auto value = edit_(i, is_there ? std::optional{(item++)->value} : std::nullopt))
        append_item(out, keys_[i], *value);
    }
    for (; item != items.end(); ++item) append_item(out, item->key, item->value);
  }

  /// The first child also takes the keys below its own least.
  void merge_children(std::span<const MapItem> children, uint32_t level, size_t first, size_t end, ByteWriter& out) {
    for (size_t i = 0; i < children.size(); ++i) {
      size_t next = first;
      while (next < end && (i + 1 == children.size() || keys_[next] < children[i + 1].key)) ++next;
      if (next == first) {
        append_item(out, children[i].key, children[i].value);
        continue;
      }
      const std::string items =
          merged(maps_.read(owner_, children[i].child(), level), std::exchange(first, next), next);
      items.empty() ? maps_.erase(owner_, children[i].child())
                    : write_pieces(items, level, children[i].key, children[i].child(), out);
    }
  }

  /// Stores `items` as one node or several, and lists them in `parent`. The first keeps `least_key` and `id`.
  void write_pieces(std::string_view items, uint32_t level, std::string_view least_key, NodeId id, ByteWriter& parent) {
    for (const std::string_view piece : pieces_of(items)) {
      const bool is_first = piece.data() == items.data();
      const NodeId own = is_first ? id : ++last_id_;
      maps_.write(owner_, own, level, piece);
      append_child(parent, is_first ? least_key : ByteReader(piece).text(), own);
    }
  }

  SortedMaps& maps_;
  std::string_view owner_;
  std::span<const std::string_view> keys_;
  const Editor& edit_;
  NodeId last_id_ = root_id;
};

SortedMaps::SortedMaps(StateShard& state, size_t owner_bytes)
    : layout_{.key_bytes = owner_bytes + sizeof(NodeId)},
      items_(layout_.add_blob()),
      level_(layout_.add_field<uint32_t>()),
      last_id_(layout_.add_field<NodeId>()),
      nodes_(state.declare(layout_)) {}

std::string_view SortedMaps::key_of(std::string_view owner, NodeId id) {
  append_bytes(key_.assign(owner), id);
  return key_;
}

SortedMaps::Node SortedMaps::read(std::string_view owner, NodeId id, std::optional<uint32_t> level) {
  constexpr uint32_t most_levels = 64;
  nodes_.relieve();
  const EntryId entry = level ? nodes_.find_existing(key_of(owner, id)) : nodes_.find(key_of(owner, id));
  if (entry == no_entry) return {};
  Node node{std::string(nodes_.blob(entry, items_)), nodes_.get(entry, level_), nodes_.get(entry, last_id_)};
  if (node.level != level.value_or(node.level) || node.level > most_levels) throw DamagedRecord();
  return node;
}

void SortedMaps::write(std::string_view owner, NodeId id, uint32_t level, std::string_view items) {
  const EntryId entry = nodes_.insert(key_of(owner, id)).entry;
  nodes_.set_blob(entry, items_, items);
  nodes_.set(entry, level_, level);
}

void SortedMaps::erase(std::string_view owner, NodeId id) {
  if (const EntryId entry = nodes_.find(key_of(owner, id)); entry != no_entry) nodes_.erase(entry);
}

void SortedMaps::update(std::string_view owner, std::span<const std::string_view> keys, const Editor& edit) {
  if (!keys.empty()) Update(*this, owner, keys, edit).run();
}

bool SortedMaps::walk(const Walk& request, NodeId id, std::optional<uint32_t> level) {
  const Node node = read(request.owner, id, level);
  const std::vector<MapItem> items = items_in(node.bytes);
  const auto take = [&](const MapItem& item) {
    return node.level == 0 ? request.visit(item.key, item.value) : walk(request, item.child(), node.level - 1);
  };
  // The first child's key says nothing, and the child before `split` can hold keys on both sides of `from`.
  const auto split = std::ranges::lower_bound(items.begin() + (node.level > 0 && !items.empty() ? 1 : 0), items.end(),
                                              request.from, {}, &MapItem::key);
  if (!request.ascends) return std::all_of(std::make_reverse_iterator(split), items.rend(), take);
  return std::all_of(node.level > 0 && !items.empty() ? split - 1 : split, items.end(), take);
}

bool SortedMaps::ascend(std::string_view owner, std::string_view from, const Visitor& visit) {
  return walk({owner, from, true, visit}, root_id, std::nullopt);
}

bool SortedMaps::descend(std::string_view owner, std::string_view from, const Visitor& visit) {
  return walk({owner, from, false, visit}, root_id, std::nullopt);
}

SortedMaps::Gap SortedMaps::gap_at(std::string_view owner, std::string_view key) {
  if (nodes_.is_partial()) nodes_.relieve();
  Gap gap;
  EntryId entry = nodes_.find(key_of(owner, root_id));
  if (entry == no_entry) return gap;
  const uint32_t top = nodes_.get(entry, level_);
  for (uint32_t level = top;; --level) {
    std::optional<MapItem> last;
    const std::string_view items = nodes_.blob(entry, items_);
    // Each item says where the next one starts, so without this their waits for memory would come one after another.
    for (size_t line = 0; line < std::min(items.size(), full_node_bytes); line += 64) prefetch_memory(&items[line]);
    for (ByteReader in(items); !in.rest().empty();) {
      const MapItem item{in.text(), in.text()};
      if (is_before(item.key, key) || (!last && level > 0)) {
        last = item;
        continue;
      }
      gap.bound = bound_.assign(item.key);
      break;
    }
    if (level == 0 && last) gap.before = last->key;
    if (level == 0 || !last) break;
    entry = nodes_.find_existing(key_of(owner, last->child()));
    if (nodes_.get(entry, level_) != level - 1) throw DamagedRecord();
  }
  if (gap.before || top == 0) return gap;
  // A leaf can have lost the key that its parent knows it by.
  descend(owner, key, [&](std::string_view before, std::string_view /*value*/) {
    gap.before = found_.assign(before);
    return false;
  });
  return gap;
}

void SortedMaps::erase_tree(std::string_view owner, NodeId id, std::optional<uint32_t> level) {
  const Node node = read(owner, id, level);
  for (const MapItem& item : node.level > 0 ? items_in(node.bytes) : std::vector<MapItem>{})
    erase_tree(owner, item.child(), node.level - 1);
  erase(owner, id);
}

void SortedMaps::erase_all(std::string_view owner) { erase_tree(owner, root_id, std::nullopt); }

}  // namespace weir
