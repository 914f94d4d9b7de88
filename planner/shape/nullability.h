#pragma once

#include <vector>

#include "planner/plan/physical_plan.h"

namespace weir {

/// Returns whether each leaf of a plan's rows, or of its late rows, can be NULL. In doubt, the answer is true. A NULL
/// that comes only from a value error, such as an overflow, does not count.
std::vector<bool> nullable_leaves(const PhysicalPlan& plan, Scan::Source which);

}  // namespace weir
