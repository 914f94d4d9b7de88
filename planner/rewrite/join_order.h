#pragma once

#include "planner/plan/logical_plan.h"

namespace weir {

/// Chooses the order of each run of inner joins that keep their rows for good. The next table is always one that a
/// condition connects with those before it, if there is any: first by a key, then by any equality, then by anything.
/// Ties go as written. Every node keeps its shape.
///
/// The choice depends on nothing but the plan, so a view's stored definition fixes it. Changing the choice for a stored
/// dialect would orphan the state of its joins.
void order_joins(LogicalNode& root);

}  // namespace weir
