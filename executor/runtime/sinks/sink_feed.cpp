#include "executor/runtime/sinks/sink_feed.h"

#include "executor/window/window_time.h"

namespace weir {

uint64_t SinkFeed::generation() const {
  // SQLite stores it as a signed number.
  return (view->fingerprint() + (definition().feed.source == Scan::Source::late ? 2 : 0)) >> 1U;
}

ExpiredBound SinkFeed::bound_of(const ExpiredRows& expired) const {
  const SinkDefinition& sink = definition();
  if (!sink.time || expired.time == start_of_time) return {};
  if (sink.feed.source == Scan::Source::late) return {expired.sink_time, expired.ties};
  const WindowRole role = sink.shape.window ? sink.shape.traits[*sink.time].role : WindowRole::none;
  return {role == WindowRole::start ? expired.sink_time
                                    : expired.time - (role == WindowRole::time ? window_time_lag : Duration{})};
}

bool is_partial(const SinkDefinition& sink, Instant partial_until, const Batch& batch, Row row) {
  if (!is_finite(partial_until) || !sink.shape.window) return partial_until != start_of_time;
  return instant_at(batch.columns[sink.shape.window->start]->values<int64_t>()[row]) <= partial_until;
}

}  // namespace weir
