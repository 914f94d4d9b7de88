#pragma once

#include "planner/plan/logical_plan.h"

namespace weir {

/// Chooses the order of each run of regular inner joins. The next table is one that a condition connects with the
/// tables before it, if there is any. An equality on a key is preferred, then any equality, then any condition. Ties
/// keep the written order. Every node keeps its shape.
///
/// The choice depends only on the plan, so a view gets the same order after a restart. Do not change the choice for a
/// released dialect, because the stored state of its joins would no longer fit.
void order_joins(LogicalNode& root);

}  // namespace weir
