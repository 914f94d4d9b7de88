#pragma once

#include <deque>
#include <map>

#include "executor/state/state_table.h"

namespace weir {

/// The rows that are in exactly the windows numbered `first` to `last`. Panes sort by time.
struct Pane {
  int64_t last = 0;
  int64_t first = 0;

  auto operator<=>(const Pane&) const = default;
};

/// One table a pane, all of one layout, so that a forgotten pane is freed whole.
struct PanedTable {
  StateLayout layout;
  StateHome home;
  std::map<Pane, StateTable> panes{};
  /// See `StateShard::declare_overflow`.
  bool is_overflow = false;

  StateTable& open(Pane pane) {
    const auto found = panes.find(pane);
    if (found != panes.end()) return found->second;
    return panes.try_emplace(pane, layout, home.below(sortable(pane.last) + sortable(pane.first))).first->second;
  }
};

/// Owns all state of one owner in one key group. A table is identified by the order in which it was declared, so an
/// entry's full address is (owner, key group, table, pane, key).
class StateShard {
 public:
  explicit StateShard(StateHome home) : home_(std::move(home)) {}

  PanedTable& declare_paned(const StateLayout& layout) {
    return tables_.emplace_back(PanedTable{layout, home_.below(std::string(1, static_cast<char>(tables_.size())))});
  }
  StateTable& declare(const StateLayout& layout) { return declare_paned(layout).open({}); }

  /// Declares a table for what other tables have spilled. It must be declared last. State that was stored without this
  /// table is still complete, so the table is no part of the step's signature.
  PanedTable& declare_overflow(const StateLayout& layout) {
    declare_paned(layout).is_overflow = true;
    return tables_.back();
  }

  /// Whether an operator that can spill `bytes` by itself should do so now, before its tables have to be evicted.
  bool should_spill(size_t bytes) const {
    return home_.store && home_.store->resident_bytes() > home_.store->memory_bytes() / 8 * 7 &&
           bytes > home_.store->memory_bytes() / 256;
  }

  /// Whether scratch space as large as all state would still fit in the memory budget.
  bool has_room_to_spare() const {
    return !home_.store || 2 * home_.store->resident_bytes() < home_.store->memory_bytes();
  }

  /// The budget for what the operator must hold beside its state. It is null if memory is not counted.
  std::shared_ptr<MemoryBudget> budget() const { return home_.budget(); }

  std::deque<PanedTable>& tables() { return tables_; }

 private:
  StateHome home_;
  std::deque<PanedTable> tables_;
};

}  // namespace weir
