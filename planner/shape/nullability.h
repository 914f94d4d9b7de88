#pragma once

#include <vector>

#include "planner/plan/physical_plan.h"

namespace weir {

/// For each leaf of a plan's rows, or of its late rows, whether it can be NULL. It answers true when in doubt. A NULL
/// that comes only from an overflow or a like error of one value does not count.
std::vector<bool> nullable_leaves(const PhysicalPlan& plan, Scan::Source which);

}  // namespace weir
