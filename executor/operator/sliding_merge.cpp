#include "executor/operator/sliding_merge.h"

namespace weir {

SlidingMerge::SlidingMerge(const Accumulators& accumulators, const StateLayout& layout)
    : accumulators_(accumulators),
      key_layout_(layout),
      stacks_(key_layout_.add_field<Stacks>()),
      total_layout_(accumulators.layout()),
      link_(total_layout_.add_field<Link>()),
      keys_(key_layout_),
      totals_(total_layout_),
      merged_(accumulators.layout()) {}

void SlidingMerge::make_older(Panes panes) {
  keys_.clear();
  totals_.clear();
  first_newer_.reset();
  std::vector<Merge> merges;
  for (; !panes.empty(); panes = panes.first(panes.size() - 1)) {
    StateTable& table = *panes.back().second;
    table.scan([&](std::span<const EntryId> entries) {
      merges.clear();
      const std::vector<EntryId> keys = keys_.insert_keys_of(table, entries);
      for (size_t i = 0; i < keys.size(); ++i) {
        const EntryId key = keys[i];
        const EntryId later = keys_.get(key, stacks_).older;
        const StateRef total{&totals_, totals_.append()};
        total.set(link_, {panes.back().first.last, later});
        keys_.set(key, stacks_, {total.entry + 1, false});
        add_merge(merges, {&table, entries[i]}, total);
        if (later != 0) add_merge(merges, {&totals_, later - 1}, total);
      }
      accumulators_.merge(merges);
    });
  }
}

void SlidingMerge::add_newer(StateTable& pane) {
  std::vector<Merge> merges;
  pane.scan([&](std::span<const EntryId> entries) {
    merges.clear();
    const std::vector<EntryId> keys = keys_.insert_keys_of(pane, entries);
    for (size_t i = 0; i < keys.size(); ++i) {
      const StateRef key{&keys_, keys[i]};
      key.set(stacks_, {key.get(stacks_).older, true});
      add_merge(merges, {&pane, entries[i]}, key);
    }
    accumulators_.merge(merges);
  });
}

/// Drops the totals that start with a pane that has left.
EntryId SlidingMerge::older_total(EntryId key, int64_t last_of_first_pane) {
  Stacks stacks = keys_.get(key, stacks_);
  while (stacks.older != 0 && totals_.get(stacks.older - 1, link_).last < last_of_first_pane)
    stacks.older = totals_.get(stacks.older - 1, link_).next;
  keys_.set(key, stacks_, stacks);
  return stacks.older - 1;
}

void SlidingMerge::merge(Panes panes, const Visitor& visit) {
  if (!newest_ || (first_newer_ && *first_newer_ < panes.front().first)) {
    make_older(panes);
  } else {
    for (const auto& [pane, table] : panes) {
      if (pane <= newest_) continue;
      if (!first_newer_) first_newer_ = pane;
      add_newer(*table);
    }
  }
  newest_ = panes.back().first;

  std::vector<Merge> merges;
  std::vector<std::pair<std::string_view, StateRef>> rows;
  keys_.scan([&](std::span<const EntryId> keys) {
    merges.clear();
    rows.clear();
    for (const EntryId key : keys) totals_.preload(keys_.get(key, stacks_).older - 1);
    for (const EntryId key : keys) {
      const StateRef older{&totals_, older_total(key, panes.front().first.last)};
      const StateRef newer{&keys_, key};
      const bool has_older = older.entry != no_entry;
      const bool has_newer = newer.get(stacks_).has_newer;
      if (has_older && has_newer) {
        const StateRef both{&merged_, merged_.append()};
        add_merge(merges, older, both);
        add_merge(merges, newer, both);
        rows.emplace_back(newer.key(), both);
      } else if (has_older || has_newer) {
        rows.emplace_back(newer.key(), has_older ? older : newer);
      }
    }
    accumulators_.merge(merges);
    visit(rows);
    merged_.clear();
  });
}

}  // namespace weir
