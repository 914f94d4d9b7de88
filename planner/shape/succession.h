#pragma once

#include "planner/plan/physical_plan.h"

namespace weir {

/// How a replaced view's rows are carried into the new view, when their input is gone and they cannot be computed
/// again.
struct Succession {
  /// For each leaf of the new rows, the leaf of the old rows to copy. An unset entry gives NULL, except that
  /// `window_time` is computed.
  std::vector<std::optional<size_t>> sources;
  /// The same mapping for late rows, if both views have them.
  std::vector<std::optional<size_t>> late_sources;
  /// Columns of the old view that the new one lacks.
  std::vector<std::string> dropped_columns;
};

/// Throws a UserError with no span if the rows of `old` cannot be carried into `plan`. Its message gives the reason.
Succession plan_succession(const PhysicalPlan& old, const PhysicalPlan& plan);

/// Returns the leaf that separates old rows from new. That is the window's start, or the row's number for rows that are
/// only passed on.
size_t succession_leaf(const Shape& shape);

/// Returns how long after an input row's time the last output window that counts the row can start.
Duration reach_of(const PhysicalPlan& plan);

/// Returns an upper bound on the length of a window. It does not hold for sessions, which can have any length.
Duration longest_window(const WindowSpec& window);

}  // namespace weir
