#pragma once

#include <map>

#include "planner/plan/physical_plan.h"

namespace weir {

/// What a plan's filters say about the rows of one input, so that the others need not be read. The filters stay in the
/// plan. Each expression here reads no column, and its value is stored as its leaf's are.
struct ScanBounds {
  /// The leaf's value is at least this, or at most.
  struct Limit {
    size_t leaf = 0;
    Expr value;
    bool is_lower = false;
    /// Whether it cannot be equal to it either.
    bool is_strict = false;
  };

  /// By leaf: it has one of these values.
  std::map<size_t, std::vector<Expr>> values;
  std::vector<Limit> limits;
};

ScanBounds scan_bounds(const PhysicalPlan& plan, size_t input);

/// If the plan gives just the rows of its one input that have some values, with all their columns: those values.
std::optional<ScanBounds> as_selection_by_value(const PhysicalPlan& plan, const Shape& input);

/// Whether each row of the output is made from one row of the input, with no state.
bool only_filters_and_projects(const PhysicalPlan& plan);

}  // namespace weir
