#include "executor/window/window_time.h"

namespace weir {

Frontier window_frontier(const Aggregate& aggregate, Frontier input) {
  if (input.ended()) return {end_of_time, end_of_time, input.clock};
  if (aggregate.basis == TimeBasis::none) return {start_of_time, start_of_time, input.clock};
  if (aggregate.basis == TimeBasis::processing) return {input.clock, input.clock, input.clock};
  return {input.watermark, std::min(input.seal, delayed(input.watermark, aggregate.lateness)), input.clock};
}

Frontier output_frontier(const Aggregate& aggregate, Frontier input) {
  if (!aggregate.time) return input;
  // No row still to come has a `window_time` before the result: a session that ends at the watermark is still open,
  // and the other windows end on whole milliseconds.
  const auto safe = [&](Instant time) {
    if (!is_finite(time)) return time;
    // The frontier of rows that already have their sessions is in those terms.
    if (aggregate.window.kind == WindowKind::session && aggregate.assigned) return time;
    return aggregate.window.kind == WindowKind::session ? time - window_time_lag : truncated(time, 3);
  };
  const Frontier own = window_frontier(aggregate, input);
  return {safe(aggregate.retracts ? own.watermark : own.seal), safe(own.seal), own.clock};
}

}  // namespace weir
