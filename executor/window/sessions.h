#pragma once

#include <algorithm>
#include <span>

#include "parser/value/instant.h"

namespace weir {

/// The sessions that a row at `time` joins, as a range of indexes; an empty range is where its own would go.
/// `sessions` are sorted by end. Those that end before `seal` are forgotten, and the others do not overlap.
template <class Session>
std::pair<size_t, size_t> touched_sessions(std::span<Session> sessions, Instant time, Duration gap, Instant seal) {
  const Instant least_end = std::max(time, seal);
  const auto first = std::ranges::partition_point(sessions, [&](const Session& each) { return each.end < least_end; });
  const auto last = std::find_if(first, sessions.end(), [&](const Session& each) { return each.start > time + gap; });
  return {static_cast<size_t>(first - sessions.begin()), static_cast<size_t>(last - sessions.begin())};
}

/// The least watermark that is over `delay` past the end of a session.
constexpr Instant passing(Instant end, Duration delay) {
  return delay == forever ? end_of_time : end + delay + Duration{1};
}

}  // namespace weir
