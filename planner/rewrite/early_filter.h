#pragma once

#include "planner/plan/logical_plan.h"

namespace weir {

/// `test` reads one leaf of `rows`, cannot fail, is not true for NULL, and will be applied to them. This applies it
/// also to the inputs of their steps with state, wherever that changes none of the rows that pass it. Those steps then
/// hold no others.
void filter_before_state(LogicalNode& rows, const Expr& test);

}  // namespace weir
