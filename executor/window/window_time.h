#pragma once

#include "executor/column/batch.h"
#include "planner/plan/logical_plan.h"

namespace weir {

/// `window_time` is this much before a window's end.
inline constexpr Duration window_time_lag = std::chrono::milliseconds{1};

/// The frontier as an aggregate's windows see it: the watermark closes them and the seal forgets them.
Frontier window_frontier(const Aggregate& aggregate, Frontier input);

/// The frontier of the aggregate's own rows, in terms of their `window_time`.
Frontier output_frontier(const Aggregate& aggregate, Frontier input);

}  // namespace weir
