#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "parser/value/instant.h"

namespace weir {

/// A number of microseconds, or of calendar months.
struct Interval {
  int64_t count = 0;
  bool in_months = false;
};

/// Reads an amount and a unit as SQL and options spell them: `500 ms`, `1.5 SECOND`, `7d`, `3 months`.
std::optional<Interval> parse_interval(std::string_view text);

/// The same, for a fixed length that is not negative. A bare number is milliseconds, as in Flink.
std::optional<Duration> parse_duration(std::string_view text);

/// In the largest unit that is exact, such as `90 s`; `parse_interval` reads it back.
std::string to_string(Interval interval);
inline std::string to_string(Duration duration) { return to_string(Interval{duration.count(), false}); }

}  // namespace weir
