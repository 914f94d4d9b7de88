#pragma once

#include "planner/plan/physical_plan.h"

namespace weir {

/// Turns a tree into a list of steps, in which equal subtrees are computed once. With `keep_late_rows`, it also sets
/// `PhysicalPlan::late`.
PhysicalPlan share_subplans(const LogicalNode& root, bool keep_late_rows);

}  // namespace weir
