#pragma once

#include <chrono>
#include <cstdint>

namespace weir {

using Duration = std::chrono::microseconds;
using Instant = std::chrono::sys_time<Duration>;

/// The watermark of an input that has had no row.
inline constexpr Instant start_of_time = Instant::min();
/// The watermark of an input that has ended.
inline constexpr Instant end_of_time = Instant::max();
inline constexpr Duration forever = Duration::max();

/// Timestamps lie in the years 0000 to 9999, so arithmetic on them and on intervals cannot overflow.
inline constexpr Instant earliest_timestamp = std::chrono::sys_days{std::chrono::year{0} / 1 / 1};
inline constexpr Instant latest_timestamp = std::chrono::sys_days{std::chrono::year{10000} / 1 / 1} - Duration{1};
inline constexpr Duration longest_interval = latest_timestamp - earliest_timestamp;
/// Weeks are counted from Monday, 3 January 2000. This is the time from 1970 to that day.
inline constexpr Duration first_monday = std::chrono::sys_days{std::chrono::year{2000} / 1 / 3}.time_since_epoch();
inline constexpr int64_t most_months = 120'000;
inline constexpr int64_t micros_per_day = Duration{std::chrono::days{1}}.count();

constexpr Instant instant_at(int64_t micros) { return Instant{Duration{micros}}; }
constexpr int64_t micros_of(Instant instant) { return instant.time_since_epoch().count(); }
constexpr bool is_finite(Instant instant) { return instant != start_of_time && instant != end_of_time; }
constexpr bool is_timestamp(Instant instant) { return instant >= earliest_timestamp && instant <= latest_timestamp; }

/// Returns `instant - delay`. `start_of_time` and `end_of_time` do not move, and a delay of `forever` gives
/// `start_of_time`.
constexpr Instant delayed(Instant instant, Duration delay) {
  if (!is_finite(instant)) return instant;
  return delay == forever ? start_of_time : instant - delay;
}

/// Division that rounds down, for a positive divisor.
template <class Integer>
constexpr Integer floor_divide(Integer dividend, Integer divisor) {
  const Integer quotient = dividend / divisor;
  return dividend % divisor < 0 ? quotient - 1 : quotient;
}

/// Cuts the fraction digits beyond `precision`.
constexpr Instant truncated(Instant instant, int precision) {
  const auto cut = [instant](int64_t unit) { return instant_at(floor_divide(micros_of(instant), unit) * unit); };
  if (precision >= 6) return instant;
  if (precision == 3) return cut(1000);
  int64_t unit = 1;
  for (int digit = precision; digit < 6; ++digit) unit *= 10;
  return cut(unit);
}

}  // namespace weir
