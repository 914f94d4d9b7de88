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
  std::map<Pane, StateTable> panes{};

  StateTable& open(Pane pane) { return panes.try_emplace(pane, layout).first->second; }
};

/// Owns all state of one owner in one key group. A table is identified by the order in which it was declared, so an
/// entry's full address is (owner, key group, table, pane, key).
class StateShard {
 public:
  PanedTable& declare_paned(const StateLayout& layout) { return tables_.emplace_back(PanedTable{layout}); }
  StateTable& declare(const StateLayout& layout) { return declare_paned(layout).open({}); }

  size_t bytes() const {
    size_t total = 0;
    for (const PanedTable& table : tables_) {
      for (const auto& [pane, entries] : table.panes) total += entries.bytes();
    }
    return total;
  }

 private:
  std::deque<PanedTable> tables_;
};

}  // namespace weir
