#pragma once

#include "planner/plan/logical_plan.h"

namespace weir {

inline bool follows_clock(const Expr& condition) { return calls(condition, ClockFilter::clock_function); }

/// Returns `condition` with each `BETWEEN` that reads the clock split into two comparisons. A `NOT` of
/// several tests on the clock is moved onto each of them.
Expr with_clock_ranges_split(Expr condition);

/// Returns the steps that together keep the rows for which a condition on `NOW()` currently holds. Throws a UserError
/// if the condition's form cannot follow the clock.
std::vector<ClockFilter> clock_filters_for(const Expr& condition);

/// Puts `filter` over `rows`. The leaves stay as they are.
LogicalNode with_clock_filter(LogicalNode rows, ClockFilter filter);

/// Saves the arrival time of a stream's rows in two hidden leaves, and makes `condition` read those. This is needed
/// before a `ClockFilter`, which takes the rows out of arrival order.
void keep_arrival(LogicalNode& rows, Expr& condition);

}  // namespace weir
