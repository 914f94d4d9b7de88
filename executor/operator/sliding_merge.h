#pragma once

#include "executor/aggregate/accumulators.h"
#include "executor/state/state_shard.h"

namespace weir {

/// Merges the panes of one sliding window after another, at a cost that does not grow with the number of panes. This is
/// the two-stacks algorithm, so it needs no subtraction and works for any aggregate. For each older pane, a key has the
/// total from that pane to the last older one. It also has one total of all newer panes. When a newer pane leaves the
/// window, all panes become older ones. The totals take about as much memory as the panes, and no checkpoint has them.
class SlidingMerge {
 public:
  using Panes = std::span<const std::pair<Pane, StateTable*>>;
  using Visitor = std::function<void(std::span<const std::pair<std::string_view, StateRef>>)>;

  /// `accumulators` must outlive this object. `layout` is that of the panes' groups.
  SlidingMerge(const Accumulators& accumulators, const StateLayout& layout);

  /// Visits each key's total, a chunk at a time. The panes must be in order, and must not start before those of the
  /// previous call. The panes that an earlier call has seen must not have changed.
  void merge(Panes panes, const Visitor& visit);

 private:
  struct Stacks {
    /// One more than the id in `totals_` of the key's total over all older panes. It is zero if there is no such total.
    EntryId older;
    bool has_newer;
  };
  struct Link {
    /// The last window that the pane is in.
    int64_t last;
    EntryId next;
  };

  void make_older(Panes panes);
  void add_newer(StateTable& pane);
  EntryId older_total(EntryId key, int64_t last_of_first_pane);

  const Accumulators& accumulators_;
  StateLayout key_layout_;
  FieldSlot<Stacks> stacks_;
  StateLayout total_layout_;
  FieldSlot<Link> link_;

  /// The total of the newer panes lies in the key's own entry.
  StateTable keys_;
  StateTable totals_;
  StateTable merged_;
  std::optional<Pane> first_newer_;
  std::optional<Pane> newest_;
};

}  // namespace weir
