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

/// Takes the parts of a date or time off the front of a text. A part that is not there takes nothing, but for a time of
/// day.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : text_(text) {}

  bool at_end() const { return text_.empty(); }
  size_t digits_ahead() const;

  /// Negative if there are fewer than `least` digits.
  int number(size_t least, size_t most);
  bool any_of(std::string_view signs);
  /// In any letter case.
  bool literal(std::string_view text);
  /// Also the no-break ones.
  bool spaces();
  /// The digits after a point, as that share of `unit`, cut to the microsecond.
  std::optional<Duration> fraction_of(Duration unit);

  /// English names, whole or short.
  std::optional<std::chrono::month> month();
  std::optional<std::chrono::weekday> weekday();
  /// Whether it is PM.
  std::optional<bool> half_of_day();

  /// `9:05`, `09:05:07.123`, `9 pm`; and where it `follows_t`, also ISO 8601's `09`, `0905` and `09:05,5`.
  std::optional<Duration> time_of_day(bool follows_t);
  std::optional<Duration> offset();
  /// An offset, a name, or an offset that a name follows.
  bool zone(WrittenTime& into);
  /// All that may follow a date, up to the end. Returns false if anything else does.
  bool time_and_zone(WrittenTime& into);

 private:
  std::string_view word() const;
  std::optional<size_t> name_among(std::span<const std::string_view> names);
  std::optional<TimeZone> zone_name();

  std::string_view text_;
};

/// Nothing if there is no such day. Any of the numbers may be negative.
std::optional<std::chrono::local_days> make_date(int year, int month, int day);

/// Turns an hour from 1 to 12 into one of the day. Negative for any other.
int hour_of_day(int hour, bool is_pm);

}  // namespace weir
