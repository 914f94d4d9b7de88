#pragma once

#include "planner/plan/logical_plan.h"

/// Decides where a condition is tested. It is pushed below projections and into the inputs of joins and unions. It is
/// never pushed below an aggregate, because that would change the aggregate's late rows.
namespace weir {

/// Applies a `WHERE`, or any other condition, to `input`. The leaves keep their places. A conjunct that compares the
/// tables of the query's own inner join becomes a condition of that join. One that bounds a `ROW_NUMBER` becomes its
/// limit. One that follows the clock becomes a `ClockFilter`.
LogicalNode filtered(LogicalNode input, Expr condition);

/// Applies the `ON` condition of a join that has just been made.
void add_join_condition(LogicalNode& join, Expr condition);

}  // namespace weir
