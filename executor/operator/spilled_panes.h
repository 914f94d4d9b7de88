#pragma once

#include "executor/aggregate/accumulators.h"
#include "executor/state/state_shard.h"

namespace weir {

/// The partial aggregates that did not fit in memory, for windows that are shown only once they are final.
///
/// A pane's groups are packed into pages and its table starts again empty, so no row ever waits for a read. A key can
/// then be in many pages, which are merged when the window closes. Pages are split by hash, so that merging needs
/// memory for only a part of the keys at a time.
class SpilledPanes {
 public:
  using Panes = std::span<const std::pair<Pane, StateTable*>>;

  /// `layout` is that of the groups, and has no member sets. `accumulators` and `state` must outlive this object.
  SpilledPanes(const Accumulators& accumulators, const StateLayout& layout, StateShard& state);

  /// Moves all of `groups` to pages.
  void spill(Pane pane, StateTable& groups);
  bool has_any_of(Panes panes) const;
  /// The panes that have pages.
  const std::map<Pane, StateTable>& panes() const { return pages_.panes; }
  void forget_before(Pane pane) { pages_.panes.erase(pages_.panes.begin(), pages_.panes.lower_bound(pane)); }

  /// Calls `visit` with tables that together have each key's total over `panes` once.
  void merge(Panes panes, const std::function<void(StateTable&)>& visit);

 private:
  static constexpr size_t parts = 16;
  using Run = std::array<ByteWriter, parts>;

  void add_run(StateTable& pages, Run& run) const;
  void merge_page(std::string_view page, StateTable& totals) const;

  const Accumulators& accumulators_;
  StateLayout layout_;
  StateLayout page_layout_{.key_bytes = sizeof(uint64_t)};
  BlobSlot page_ = page_layout_.add_blob();
  /// A page's key is its number. Each run of pages has one for each part, in order.
  PanedTable& pages_;
};

}  // namespace weir
