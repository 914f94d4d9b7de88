#pragma once

#include "planner/query_context.h"

namespace weir {

/// Sets an aggregate's lateness and emit mode, and derives whether its output can retract.
void decide_emission(Aggregate& aggregate, Timing timing, QueryContext& context);

}  // namespace weir
