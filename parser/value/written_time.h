#pragma once

#include <optional>
#include <string_view>

#include "parser/value/time_zone.h"

namespace weir {

/// A date, perhaps with a time, as a text gives it.
struct WrittenTime {
  LocalTime time;
  bool has_time = false;
  std::optional<Duration> offset{};
  std::optional<TimeZone> zone{};

  /// Returns nothing if the time is out of range. `fallback` is the zone for text with no offset or zone of its own.
  std::optional<Instant> instant(const TimeZone& fallback) const;
  /// Returns the days since 1970, or nothing if the time of day is not midnight.
  std::optional<int64_t> date() const;
};

/// How `03/04/2025` is read.
enum class DayOrder : uint8_t {
  refused,
  /// The date is read only if both orders give the same day, or if just one of them gives a valid day.
  evident,
  day_first,
  month_first,
};

/// Reads the spellings that need no pattern: ISO 8601 in all its forms, slashes and dots, web servers' logs, HTTP and
/// mail dates, English month names, and AM or PM.
std::optional<WrittenTime> read_written_time(std::string_view text, DayOrder order = DayOrder::refused);

}  // namespace weir
