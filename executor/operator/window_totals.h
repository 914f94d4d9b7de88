#pragma once

#include "executor/aggregate/accumulators.h"
#include "executor/window/window_grid.h"

namespace weir {

/// Merges one key's panes for a run of overlapping windows at once. It halves the run again and again, and merges a
/// pane into the total of the largest parts that it is in throughout. So a pane is merged a few times, and not once for
/// each of its windows. It is scratch space.
class WindowTotals {
 public:
  /// A group that is in each of these windows. For a total, a null table says that they have no rows.
  struct Part {
    WindowNumber first = 0;
    WindowNumber last = 0;
    StateRef group;
  };

  /// `accumulators` must outlive it.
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
  /// Each depth reads the totals of those before it.
  std::vector<std::vector<Merge>> merges_;
};

}  // namespace weir
