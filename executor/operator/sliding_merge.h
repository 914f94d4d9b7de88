#pragma once

#include "executor/aggregate/accumulators.h"
#include "executor/state/state_shard.h"

namespace weir {

/// Merges the panes of one window after another, at a cost that does not grow with their number. Each key has two
/// stacks: for each older pane, the total from that pane on; and one total of the newer ones. When a newer pane leaves,
/// all become older. So it needs no subtraction, and works for any aggregate. It is scratch space, about as large as
/// the panes.
class SlidingMerge {
 public:
  using Panes = std::span<const std::pair<Pane, StateTable*>>;
  using Visitor = std::function<void(std::span<const std::pair<std::string_view, StateRef>>)>;

  /// `accumulators` must outlive it. `layout` is that of the panes' groups.
  SlidingMerge(const Accumulators& accumulators, const StateLayout& layout);

  /// Gives each key's total, a chunk at a time. The panes must be in order, and must not start before the last call's.
  /// Those that it has had must not have changed.
  void merge(Panes panes, const Visitor& visit);

 private:
  struct Stacks {
    /// Its total in `totals_` from the earliest older pane on, plus one; or zero.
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
