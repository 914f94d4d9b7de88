#include "executor/state/member_index.h"

#include <ext/pb_ds/assoc_container.hpp>

#include <array>
#include <utility>

namespace weir {
namespace {

/// A short value is copied here, so that comparing it needs no look into the table.
struct CountedMember {
  int64_t count = 0;
  EntryId member = no_entry;
  uint8_t short_size = UINT8_MAX;
  std::array<char, 11> short_value{};
};

struct ByValue {
  MemberOrder order = nullptr;
  MemberIndex::ValueOf find_value;

  CountedMember counted(EntryId member, int64_t count) const {
    CountedMember each{count, member};
    if (const std::string_view value = find_value(member); value.size() <= each.short_value.size())
      each.short_size = static_cast<uint8_t>(value.copy(each.short_value.data(), value.size()));
    return each;
  }

  std::string_view value_of(const CountedMember& each) const {
    return each.short_size == UINT8_MAX ? find_value(each.member)
                                        : std::string_view(each.short_value.data(), each.short_size);
  }

  bool operator()(const CountedMember& a, const CountedMember& b) const {
    const std::string_view first = value_of(a);
    const std::string_view second = value_of(b);
    return a.member < b.member ? !order(second, first) : order(first, second);
  }
};

/// Keeps in each node the sum of the counts in its subtree. The library sets its names.
template <class ConstNode, class Node, class Compare, class Allocator>
struct SumCounts {
  using metadata_type = int64_t;  // NOLINT(readability-identifier-naming)

  void operator()(Node node, ConstNode none) const {
    const auto sum_of = [none](ConstNode child) { return child == none ? 0 : child.get_metadata(); };
    const_cast<int64_t&>(node.get_metadata()) =
        (*node)->count + sum_of(node.get_l_child()) + sum_of(node.get_r_child());
  }
};

}  // namespace

struct MemberIndex::Tree
    : __gnu_pbds::tree<CountedMember, __gnu_pbds::null_type, ByValue, __gnu_pbds::rb_tree_tag, SumCounts> {
  using tree::tree;

  int64_t sum_of(node_const_iterator node) const { return node == node_end() ? 0 : node.get_metadata(); }
  std::string_view value_of(const CountedMember& each) const { return get_cmp_fn().value_of(each); }
};

MemberIndex::MemberIndex(MemberOrder order, ValueOf value_of)
    : tree_(std::make_unique<Tree>(ByValue{order, std::move(value_of)})) {}

MemberIndex::~MemberIndex() = default;

void MemberIndex::set(EntryId member, int64_t count) {
  const CountedMember counted = tree_->get_cmp_fn().counted(member, count);
  if (count != 0 && tree_->insert(counted).second) return;
  tree_->erase(counted);
  if (count != 0) tree_->insert(counted);
}

size_t MemberIndex::size() const { return tree_->size(); }

int64_t MemberIndex::total() const { return tree_->sum_of(std::as_const(*tree_).node_begin()); }

std::string_view MemberIndex::at(int64_t place) const {
  const Tree& tree = *tree_;
  for (auto node = tree.node_begin();;) {
    const int64_t before = tree.sum_of(node.get_l_child());
    const auto next = place < before ? node.get_l_child() : node.get_r_child();
    if (next == tree.node_end() || (place >= before && place < before + (*node)->count)) return tree.value_of(**node);
    if (place >= before) place -= before + (*node)->count;
    node = next;
  }
}

void MemberIndex::ascend(const Test& is_before, const Visitor& visit) const {
  const Tree& tree = *tree_;
  auto each = tree.end();
  for (auto node = tree.node_begin(); node != tree.node_end();) {
    const bool goes_right = is_before && is_before(tree.value_of(**node));
    if (!goes_right) each = *node;
    node = goes_right ? node.get_r_child() : node.get_l_child();
  }
  while (each != tree.end() && visit(tree.value_of(*each), each->count)) ++each;
}

}  // namespace weir
