#pragma once

#include "planner/plan/logical_plan.h"

namespace weir {

inline bool follows_clock(const Expr& condition) { return calls(condition, ClockFilter::clock_function); }

/// The same condition, with each `BETWEEN` that reads the clock as two comparisons.
Expr with_clock_ranges_split(Expr condition);

/// The steps that together keep the rows for which such a condition holds now. Throws a UserError if there are none.
std::vector<ClockFilter> clock_filters_for(const Expr& condition);

/// The leaves stay as they are.
LogicalNode with_clock_filter(LogicalNode rows, ClockFilter filter);

/// A `ClockFilter` takes a stream's rows out of their order. This first notes in two hidden leaves when each arrived.
void keep_arrival(LogicalNode& rows, Expr& condition);

}  // namespace weir
