#pragma once

#include "planner/plan/physical_plan.h"

namespace weir {

/// How rows of a replaced view become rows of the new one, where the input that made them is gone.
struct Succession {
  /// For each leaf of the new rows, that of the old ones. None is NULL, or for a `window_time`, to be computed.
  std::vector<std::optional<size_t>> sources;
  /// The same for late rows, if both views have them.
  std::vector<std::optional<size_t>> late_sources;
  /// Columns of the old view that the new one lacks.
  std::vector<std::string> dropped_columns;
};

/// Throws a UserError, with no span, that says why the rows of `old` cannot stand among those of `plan`.
Succession plan_succession(const PhysicalPlan& old, const PhysicalPlan& plan);

/// The leaf that tells old rows from new: the number of a row that is only passed on, or else its window's start.
size_t succession_leaf(const Shape& shape);

/// A row at some time counts only in windows of the result that start at most this much later.
Duration reach_of(const PhysicalPlan& plan);

/// No window is longer, unless it is a session.
Duration longest_window(const WindowSpec& window);

}  // namespace weir
