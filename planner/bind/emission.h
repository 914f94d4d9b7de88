#pragma once

#include "planner/bind/query_context.h"

namespace weir {

/// Returns the `ALLOWED LATENESS` in force: zero if there is no such clause, and `forever` for `UNBOUNDED`.
Duration lateness_of(Timing timing);

/// Whether the query ends, and `rows` have passed a condition on `NOW()` at any depth. In a view, such rows have no
/// watermark, so the later steps count all of them. A `SELECT` must do the same.
bool are_past_clock_test(const LogicalNode& rows);

/// Returns the lateness for a step that reads `rows`. It is `forever` if `are_past_clock_test` holds.
Duration lateness_for(const LogicalNode& rows, Timing timing);

/// Sets an aggregate's lateness and emit mode, and derives whether its output can retract.
void decide_emission(Aggregate& aggregate, Shape& output, Timing timing, QueryContext& context);

}  // namespace weir
