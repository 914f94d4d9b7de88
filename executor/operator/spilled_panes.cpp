#include "executor/operator/spilled_panes.h"

namespace weir {

SpilledPanes::SpilledPanes(const Accumulators& accumulators, const StateLayout& layout, StateShard& state)
    : accumulators_(accumulators), layout_(layout), pages_(state.declare_overflow(page_layout_)) {}

void SpilledPanes::add_run(StateTable& pages, Run& run) const {
  for (ByteWriter& page : run) {
    pages.set_blob(pages.insert(sortable(pages.total_size())).entry, page_, page.bytes());
    page.clear();
  }
  pages.try_to_evict();
}

void SpilledPanes::spill(Pane pane, StateTable& groups) {
  constexpr size_t run_bytes = size_t{4} << 20U;
  if (groups.total_size() == 0) return;
  StateTable& pages = pages_.open(pane);
  Run run;
  size_t bytes = 0;
  groups.scan([&](std::span<const EntryId> entries) {
    for (const EntryId entry : entries) {
      if (bytes >= run_bytes) {
        add_run(pages, run);
        bytes = 0;
      }
      // The highest bits of the hash choose the key group, and the low half is for tables.
      ByteWriter& page = run[(hash_bytes(groups.key(entry)) >> 32U) % parts];
      const size_t before = page.bytes().size();
      groups.copy_entry(entry, page);
      bytes += page.bytes().size() - before;
    }
  });
  groups.clear();
  add_run(pages, run);
}

bool SpilledPanes::has_any_of(Panes panes) const {
  return std::ranges::any_of(panes, [this](const auto& pane) { return pages_.panes.contains(pane.first); });
}

void SpilledPanes::merge_page(std::string_view page, StateTable& totals) const {
  StateTable repeated(layout_);
  std::vector<Merge> merges;
  std::vector<std::pair<StoredEntry, uint32_t>> some;
  for (ByteReader in(page); !in.rest().empty(); some.clear()) {
    while (!in.rest().empty() && some.size() < StateTable::preloaded_keys) {
      const CopiedEntry copied(in);
      some.emplace_back(copied.decode(layout_), hash_bytes(copied.key));
    }
    totals.preload_keys(some.size(), [&](size_t i) { return some[i].second; });
    for (const auto& [group, hash] : some) {
      const auto [entry, is_new] = totals.insert(group.key(), hash);
      const StateRef copy = is_new ? StateRef{&totals, entry} : StateRef{&repeated, repeated.append()};
      copy.table->assign(copy.entry, group);
      if (!is_new) merges.push_back({copy, {&totals, entry}});
    }
  }
  accumulators_.merge(merges);
}

void SpilledPanes::merge(Panes panes, const std::function<void(StateTable&)>& visit) {
  for (const auto& [pane, groups] : panes) spill(pane, *groups);
  for (size_t part = 0; part < parts; ++part) {
    StateTable totals(layout_);
    for (const auto& numbered : panes) {
      const auto found = pages_.panes.find(numbered.first);
      for (size_t number = part; found != pages_.panes.end() && number < found->second.total_size(); number += parts) {
        StateTable& pages = found->second;
        merge_page(pages.blob(pages.find_existing(sortable(number)), page_), totals);
        pages.try_to_evict();
      }
    }
    visit(totals);
  }
}

}  // namespace weir
