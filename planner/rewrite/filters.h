#pragma once

#include "planner/plan/logical_plan.h"

/// Where a condition is tested. It sinks below projections and into the inputs of joins and unions, but never below an
/// aggregate, whose late rows it would change.
namespace weir {

/// For a `WHERE`, or any other condition on the rows of `input`. A part that compares the tables of the query's own
/// inner join becomes a condition of that, and one that bounds a `ROW_NUMBER` becomes its limit. One that follows the
/// clock becomes a `ClockFilter`. The leaves keep their places.
LogicalNode filtered(LogicalNode input, Expr condition);

/// For the `ON` of a join that has just been made.
void add_join_condition(LogicalNode& join, Expr condition);

}  // namespace weir
