#pragma once

#include <map>

#include "planner/plan/physical_plan.h"

namespace weir {

/// Bounds that a plan's filters put on one input, so that rows outside them need not be read. The filters stay in the
/// plan. Each expression here reads no column, and has the same storage as its leaf.
struct ScanBounds {
  /// A lower or an upper bound on a leaf.
  struct Limit {
    size_t leaf = 0;
    Expr value;
    bool is_lower = false;
    /// Whether the bound itself is excluded.
    bool is_strict = false;
  };

  /// For each leaf listed here, the only values that it can have.
  std::map<size_t, std::vector<Expr>> values;
  std::vector<Limit> limits;
};

ScanBounds scan_bounds(const PhysicalPlan& plan, size_t input);

/// If the plan only selects rows by value and keeps all columns, as `SELECT * FROM v WHERE k IN (1, 2)` does, returns
/// those values.
std::optional<ScanBounds> as_selection_by_value(const PhysicalPlan& plan, const Shape& input);

/// Whether each row of the output is made from one row of the input, with no state.
bool only_filters_and_projects(const PhysicalPlan& plan);

}  // namespace weir
