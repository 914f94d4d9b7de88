#pragma once

#include "planner/plan/logical_plan.h"

namespace weir {

/// Copies `test` below the stateful steps of `rows`, wherever that changes none of the rows that pass it. Those steps
/// then store no other rows. `test` must read one leaf, must never raise an error, and must not be true for NULL.
///
/// The caller must still apply `test` to `rows`. So unlike `filtered`, which moves a condition, this can also go below
/// aggregates and rankings, and to both sides of a join.
void filter_before_state(LogicalNode& rows, const Expr& test);

}  // namespace weir
