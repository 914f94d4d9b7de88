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

/// Whether the session that a row makes of `parts` replaces one that had closed, and so must be shown at once.
/// `own_watermark` is the one that the row came with, and `reached` is the operator's after the last epoch. Rows that
/// can change come with none, and one of several merged streams can be ahead of the watermark that closes sessions.
template <class Session>
bool reopens(std::span<Session> parts, Instant own_watermark, Instant reached, bool merges_streams) {
  const Instant watermark = merges_streams ? reached : std::max(own_watermark, reached);
  return std::ranges::any_of(parts, [&](const Session& part) { return part.replaces_closed || part.end < watermark; });
}

/// Returns the least watermark that is more than `delay` past the end of a session.
constexpr Instant passing(Instant end, Duration delay) {
  return delay == forever ? end_of_time : end + delay + Duration{1};
}

}  // namespace weir
