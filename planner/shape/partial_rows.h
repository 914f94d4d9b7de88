#pragma once

#include "planner/plan/physical_plan.h"

namespace weir {

/// Says which rows of a plan may have other values than they would have had with all of its input. No missing or
/// partial input row has a time after `missing_until`, which is `end_of_time` if that is not known.
///
/// The answer is a time: the rows of the windows that start by then are partial. So `start_of_time` means that no row
/// is, and `end_of_time` that any row may be, as for an aggregate with no window.
Instant partial_until(const PhysicalPlan& plan, Instant missing_until);

}  // namespace weir
