#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "parser/value/written_time.h"

namespace weir {

inline constexpr std::array<std::string_view, 12> month_names{"January",   "February", "March",    "April",
                                                              "May",       "June",     "July",     "August",
                                                              "September", "October",  "November", "December"};
inline constexpr std::array<std::string_view, 7> weekday_names{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                               "Thursday", "Friday", "Saturday"};

/// Consumes the parts of a date or time from the front of a text. A call that finds no part consumes nothing, except
/// that `time_of_day`, `zone` and `time_and_zone` may consume some text before they fail.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : text_(text) {}

  bool at_end() const { return text_.empty(); }
  size_t digits_ahead() const;

  /// Reads up to `most` digits. Returns a negative number if there are fewer than `least`.
  int number(size_t least, size_t most);
  bool any_of(std::string_view signs);
  /// Consumes `text`, in any letter case.
  bool literal(std::string_view text);
  /// Consumes spaces, tabs and no-break spaces.
  bool spaces();
  /// Reads the digits after a decimal point as a fraction of `unit`, cut to the microsecond.
  std::optional<Duration> fraction_of(Duration unit);

  /// `month` and `weekday` read English names, whole or shortened.
  std::optional<std::chrono::month> month();
  std::optional<std::chrono::weekday> weekday();
  /// Reads AM or PM, and returns true for PM.
  std::optional<bool> half_of_day();

  /// Reads `9:05`, `09:05:07.123` or `9 pm`. With `follows_t`, it also reads ISO 8601's `09`, `0905` and `09:05,5`.
  std::optional<Duration> time_of_day(bool follows_t);
  std::optional<Duration> offset();
  /// Reads an offset, a zone's name, or an offset followed by a name.
  bool zone(WrittenTime& into);
  /// Reads the optional time and zone after a date. Returns false unless that reaches the end of the text.
  bool time_and_zone(WrittenTime& into);

 private:
  std::string_view word() const;
  std::optional<size_t> name_among(std::span<const std::string_view> names);
  std::optional<TimeZone> zone_name();

  std::string_view text_;
};

/// Returns nothing if there is no such day, or if any of the numbers is negative.
std::optional<std::chrono::local_days> make_date(int year, int month, int day);

/// Turns an hour from 1 to 12 into one from 0 to 23. Returns a negative number for any other hour.
int hour_of_day(int hour, bool is_pm);

}  // namespace weir
