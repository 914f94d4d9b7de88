#pragma once

#include "planner/plan/physical_plan.h"

namespace weir {

/// Makes steps forget the keys that have had no row for `lifetime`. This applies to aggregates with no window, regular
/// joins and rankings. Throws a UserError at `span` if forgetting would give wrong results.
void give_lifetime(PhysicalPlan& plan, Duration lifetime, std::optional<Span> span);

}  // namespace weir
