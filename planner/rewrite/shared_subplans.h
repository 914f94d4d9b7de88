#pragma once

#include "planner/plan/physical_plan.h"

namespace weir {

/// Turns a tree into a list of steps with ids, in which what appears twice is computed once. With `keep_late_rows`, the
/// plan says where its late rows come from.
PhysicalPlan share_subplans(const LogicalNode& root, bool keep_late_rows);

}  // namespace weir
