#pragma once

#include "executor/aggregate/accumulators.h"
#include "executor/window/window_grid.h"

namespace weir {

/// Merges one key's panes for a range of overlapping windows at once. It halves the range recursively, and merges each
/// pane into the totals of the largest subranges whose windows all contain that pane. So a pane is merged a few times,
/// and not once for each of its windows. No checkpoint has these totals.
class WindowTotals {
 public:
  /// A group that counts in each window from `first` to `last`. In a total, a null table means that those windows have
  /// no rows.
  struct Part {
    WindowNumber first = 0;
    WindowNumber last = 0;
    StateRef group;
  };

  /// `accumulators` must outlive this object.
  explicit WindowTotals(const Accumulators& accumulators)
      : accumulators_(accumulators), totals_(accumulators.layout()) {}

  /// Returns the totals of the windows from `first` to `last`, in order. They have their values only after `merge`.
  std::vector<Part> plan(std::vector<Part> parts, WindowNumber first, WindowNumber last);
  void merge();
  void clear() { totals_.clear(); }

 private:
  void divide(size_t first_part, Part run, size_t depth, std::vector<Part>& result);

  const Accumulators& accumulators_;
  StateTable totals_;
  /// A stack, with the parts that overlap the present run on top.
  std::vector<Part> parts_;
  /// The merges for each depth of the recursion. Those of one depth read the totals of the depths before it.
  std::vector<std::vector<Merge>> merges_;
};

}  // namespace weir
