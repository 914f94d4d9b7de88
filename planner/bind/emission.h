#pragma once

#include "planner/bind/query_context.h"

namespace weir {

/// Returns the `ALLOWED LATENESS` in force: zero if there is no such clause, and `forever` for `UNBOUNDED`.
Duration lateness_of(Timing timing);

/// Sets an aggregate's lateness and emit mode, and derives whether its output can retract.
void decide_emission(Aggregate& aggregate, Shape& output, Timing timing, QueryContext& context);

}  // namespace weir
