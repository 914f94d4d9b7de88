#pragma once

#include "planner/plan/physical_plan.h"

namespace weir {

/// Makes each aggregate with no window, plain join and ranking forget the keys that no row has touched for that long.
/// Throws a UserError at `span` if that would make a step wrong.
void give_lifetime(PhysicalPlan& plan, Duration lifetime, std::optional<Span> span);

}  // namespace weir
