#include "executor/operator/net_changes.h"

#include <bit>

namespace weir {
namespace {

bool comes_first(const NetChange& a, const NetChange& b) {
  if (a.hash != b.hash) return a.hash < b.hash;
  if (!has_same_key(a, b)) return a.key < b.key;
  return a.time != b.time ? a.time < b.time : a.record < b.record;
}

/// Dealing them out by their hashes keeps each key's rows in order of arrival, which is often the order that is wanted.
void sort_by_key(std::vector<NetChange>& changes) {
  const size_t buckets = std::bit_ceil(changes.size() / 2 + 1);
  std::vector<size_t> ends(buckets);
  for (const NetChange& change : changes) ++ends[change.hash & (buckets - 1)];
  for (size_t begin = 0; size_t & end : ends) begin += std::exchange(end, begin);
  std::vector<NetChange> dealt(changes.size());
  for (const NetChange& change : changes) dealt[ends[change.hash & (buckets - 1)]++] = change;
  for (size_t begin = 0; const size_t end : ends) {
    const std::span bucket = std::span(dealt).subspan(begin, end - begin);
    if (!std::ranges::is_sorted(bucket, comes_first)) std::ranges::sort(bucket, comes_first);
    begin = end;
  }
  changes = std::move(dealt);
}

}  // namespace

std::vector<NetChange> NetChanges::take() {
  sort_by_key(changes_);
  std::vector<NetChange> net;
  net.reserve(changes_.size());
  for (const NetChange& change : std::exchange(changes_, {})) {
    if (net.empty() || net.back().time != change.time || net.back().record != change.record ||
        !has_same_key(net.back(), change)) {
      net.push_back(change);
      continue;
    }
    net.back().count += change.count;
    if (net.back().count == 0) net.pop_back();
  }
  return net;
}

}  // namespace weir
