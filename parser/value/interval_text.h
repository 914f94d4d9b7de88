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

/// The text of an `INTERVAL` literal, which can have several units.
struct WrittenInterval {
  int64_t months = 0;
  int64_t micros = 0;
  /// The part of `micros` that was written separately in hours or shorter units, such as the 2 hours of
  /// `1 day 2 hours`.
  int64_t clock_micros = 0;
  bool has_months = false;
  /// Whether any part was written in days or in weeks.
  bool has_days = false;
  bool has_weeks = false;
};

/// Reads `90 s`, `1 day 2 hours`, `1 day 02:30:00` or `1 02:30 DAY TO MINUTE`.
std::optional<WrittenInterval> read_interval_text(std::string_view text);

/// Like `parse_interval`, for a fixed length that is not negative. A bare number is milliseconds, as in Flink.
std::optional<Duration> parse_duration(std::string_view text);

/// Spells an interval in the largest unit that is exact, such as `90 s`. `parse_interval` reads it back.
std::string to_string(Interval interval);
inline std::string to_string(Duration duration) { return to_string(Interval{duration.count(), false}); }

}  // namespace weir
