#include "executor/operator/window_totals.h"

namespace weir {

std::vector<WindowTotals::Part> WindowTotals::plan(std::vector<Part> parts, WindowNumber first, WindowNumber last) {
  parts_ = std::move(parts);
  std::vector<Part> result;
  divide(0, {first, last, {}}, 0, result);
  return result;
}

/// `run` comes with the total of the parts that are in all windows of a longer run.
void WindowTotals::divide(size_t first_part, Part run, size_t depth, std::vector<Part>& result) {
  if (merges_.size() == depth) merges_.emplace_back();
  const size_t own_parts = parts_.size();
  bool has_own_total = false;
  for (size_t i = first_part; i < own_parts; ++i) {
    const Part part = parts_[i];
    if (part.last < run.first || part.first > run.last) continue;
    if (part.first > run.first || part.last < run.last) {
      parts_.push_back(part);
    } else if (run.group.table == nullptr) {
      run.group = part.group;
    } else {
      if (!std::exchange(has_own_total, true)) {
        const StateRef total{&totals_, totals_.append()};
        merges_[depth].push_back({std::exchange(run.group, total), total});
      }
      merges_[depth].push_back({part.group, run.group});
    }
  }
  if (parts_.size() == own_parts) return result.push_back(run);
  const WindowNumber middle = run.first + (run.last - run.first) / 2;
  divide(own_parts, {run.first, middle, run.group}, depth + 1, result);
  divide(own_parts, {middle + 1, run.last, run.group}, depth + 1, result);
  parts_.resize(own_parts);
}

void WindowTotals::merge() {
  for (const std::vector<Merge>& merges : std::exchange(merges_, {})) accumulators_.merge(merges);
}

}  // namespace weir
