#include "executor/storage/sorted_writes.h"

#include <boost/sort/pdqsort/pdqsort.hpp>

#include "executor/state/block.h"

namespace weir {

SortedWrites::SortedWrites(std::span<const StoreBatch> batches) {
  for (const StoreBatch& batch : batches) {
    std::optional<const char*> last_prefix;
    batch.for_each(
        [&](StoreBatch::Op op, std::string_view prefix, std::string_view /*key*/, std::string_view /*value*/) {
          erases_by_prefix_ = erases_by_prefix_ || op == StoreBatch::Op::erase_prefix;
          if (std::exchange(last_prefix, prefix.data()) == prefix.data()) return;
          std::vector<const StoreBatch*>& having = by_prefix_[prefix];
          if (having.empty() || having.back() != &batch) having.push_back(&batch);
        });
  }
}

bool SortedWrites::can_be_sorted() const {
  return std::ranges::adjacent_find(
             by_prefix_, [](const auto& a, const auto& b) { return b.first.starts_with(a.first); }) == by_prefix_.end();
}

int SortedWrites::compare_keys(const Write& a, const Write& b) {
  if (a.start != b.start) return a.start < b.start ? -1 : 1;
  if (a.more != b.more) return a.more < b.more ? -1 : 1;
  return Write::text_at(a.key).compare(Write::text_at(b.key));
}

std::vector<SortedWrites::Write> SortedWrites::sorted(std::string_view prefix,
                                                      std::span<const StoreBatch* const> batches) {
  std::vector<Write> writes;
  for (const StoreBatch* batch : batches) {
    batch->for_each(
        [&](StoreBatch::Op op, std::string_view own_prefix, std::string_view key, std::string_view /*value*/) {
          if (op == StoreBatch::Op::erase_prefix || own_prefix != prefix) return;
          std::array<char, 2 * sizeof(uint64_t)> start{};
          key.copy(start.data(), start.size());
          writes.push_back({unsorted(start.data()), key.data(),
                            static_cast<uint32_t>(unsorted(start.data() + sizeof(uint64_t)) >> 32U),
                            static_cast<uint32_t>(2 * writes.size() + (op == StoreBatch::Op::erase ? 1 : 0))});
        });
    // The batches of one table are about equally full.
    if (batch == batches[0]) writes.reserve(writes.size() * (batches.size() + 1));
  }
  boost::sort::pdqsort_branchless(writes.begin(), writes.end(), [](const Write& a, const Write& b) {
    if (a.start != b.start) [[likely]]
      return a.start < b.start;
    const int order = compare_keys(a, b);
    return order != 0 ? order < 0 : a.turn < b.turn;
  });
  return writes;
}

void SortedWrites::for_each(const std::function<void(std::string_view, const std::string_view*)>& visit) const {
  constexpr size_t lookahead = 8;
  for (const auto& [prefix, batches] : by_prefix_) {
    const std::vector<Write> writes = sorted(prefix, batches);
    std::string whole(prefix);
    for (size_t i = 0; i < writes.size(); ++i) {
      if (i + lookahead < writes.size()) prefetch_memory(writes[i + lookahead].key);
      if (i + 1 < writes.size() && compare_keys(writes[i], writes[i + 1]) == 0) continue;
      const std::string_view key = Write::text_at(writes[i].key);
      whole.resize(prefix.size());
      whole += key;
      const bool erases = writes[i].turn % 2 != 0;
      const std::string_view value =
          erases ? std::string_view{} : Write::text_at(key.data() + key.size() + sizeof(uint32_t));
      visit(whole, erases ? nullptr : &value);
    }
  }
}

}  // namespace weir
