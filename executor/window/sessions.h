#pragma once

#include <algorithm>
#include <span>

#include "parser/value/instant.h"

namespace weir {

/// Returns the sessions that a row at `time` joins, as a range of indexes. An empty range is where the row's new
/// session would go. `sessions` must be sorted by end. Sessions that end before `seal` are ignored, and the others must
/// not overlap.
template <class Session>
std::pair<size_t, size_t> touched_sessions(std::span<Session> sessions, Instant time, Duration gap, Instant seal) {
  const Instant least_end = std::max(time, seal);
  const auto first = std::ranges::partition_point(sessions, [&](const Session& each) { return each.end < least_end; });
  const auto last = std::find_if(first, sessions.end(), [&](const Session& each) { return each.start > time + gap; });
  return {static_cast<size_t>(first - sessions.begin()), static_cast<size_t>(last - sessions.begin())};
}

/// Returns the least watermark that is more than `delay` past the end of a session.
constexpr Instant passing(Instant end, Duration delay) {
  return delay == forever ? end_of_time : end + delay + Duration{1};
}

}  // namespace weir
