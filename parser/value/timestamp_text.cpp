#include "parser/value/timestamp_text.h"

#include <array>

#include "parser/value/decimal.h"
#include "parser/value/text.h"

namespace weir {
namespace {

using namespace std::chrono;

/// The value of `Count` digits, or a negative number if one of them is no digit.
template <size_t Count>
int digits_at(const char* text) {
  int value = 0;
  bool valid = true;
  for (size_t i = 0; i < Count; ++i) {
    valid &= is_digit(text[i]);
    value = value * 10 + (text[i] - '0');
  }
  return valid ? value : -1;
}

/// Takes `Count` digits off the front of `text`; negative if they are not there.
template <size_t Count>
int take_digits(std::string_view& text) {
  const int value = text.size() < Count ? -1 : digits_at<Count>(text.data());
  if (value >= 0) text.remove_prefix(Count);
  return value;
}

int take_one_or_two_digits(std::string_view& text) {
  const int two = take_digits<2>(text);
  return two >= 0 ? two : take_digits<1>(text);
}

bool take_any(std::string_view& text, std::string_view choices) {
  if (text.empty() || choices.find(text[0]) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

std::optional<local_days> make_date(int y, int m, int d) {
  if ((y | m | d) < 0) return std::nullopt;
  const year_month_day date{year{y}, month{static_cast<unsigned>(m)}, day{static_cast<unsigned>(d)}};
  if (!date.ok()) return std::nullopt;
  return local_days{date};
}

std::optional<local_days> take_date(std::string_view& text) {
  const int y = take_digits<4>(text);
  if (take_any(text, "-/")) {
    const int m = take_one_or_two_digits(text);
    return take_any(text, "-/") ? make_date(y, m, take_one_or_two_digits(text)) : std::nullopt;
  }
  // Bare digits would also be an epoch number, so the basic form needs its time.
  const int m = take_digits<2>(text);
  const int d = take_digits<2>(text);
  return text.starts_with('T') ? make_date(y, m, d) : std::nullopt;
}

/// Takes one or more digits, keeping the first six.
std::optional<Duration> take_fraction(std::string_view& text) {
  static constexpr std::array<int64_t, 6> weights{100'000, 10'000, 1000, 100, 10, 1};
  int64_t micros = 0;
  size_t count = 0;
  for (; count < text.size() && is_digit(text[count]); ++count) {
    if (count < weights.size()) micros += (text[count] - '0') * weights[count];
  }
  text.remove_prefix(count);
  return count == 0 ? std::nullopt : std::optional{Duration{micros}};
}

std::optional<Duration> take_time(std::string_view& text) {
  const int h = take_one_or_two_digits(text);
  const bool extended = take_any(text, ":");
  const int m = take_digits<2>(text);
  const bool has_seconds = extended ? take_any(text, ":") : !text.empty() && is_digit(text[0]);
  const int s = has_seconds ? take_digits<2>(text) : 0;
  const auto fraction = has_seconds && take_any(text, ".,") ? take_fraction(text) : Duration{};
  if ((h | m | s) < 0 || m > 59 || s > 60 || !fraction) return std::nullopt;
  const Duration time = hours{h} + minutes{m} + seconds{s} + *fraction;
  return h < 24 || time == hours{24} ? std::optional{time} : std::nullopt;
}

std::optional<Instant> if_in_range(Instant instant) {
  return is_timestamp(instant) ? std::optional{instant} : std::nullopt;
}

/// Writes the last `width` digits of `value`, and returns their end.
char* write_padded(char* to, uint32_t value, int width) {
  for (int i = width; i-- > 0; value /= 10) to[i] = static_cast<char>('0' + value % 10);
  return to + width;
}

void append_padded(std::string& out, int64_t value, int width) {
  std::array<char, 8> digits{};
  out.append(digits.data(), write_padded(digits.data(), static_cast<uint32_t>(value), width));
}

char* write_date(char* to, int64_t days) {
  const year_month_day date{sys_days{std::chrono::days{days}}};
  const int y = static_cast<int>(date.year());
  if (y < 0 || y > 9999) *to++ = y < 0 ? '-' : '+';
  if (std::abs(y) > 9999) to = write_padded(to, static_cast<uint32_t>(std::abs(y)) / 10'000, 1);
  *(to = write_padded(to, static_cast<uint32_t>(std::abs(y)), 4)) = '-';
  *(to = write_padded(to + 1, static_cast<unsigned>(date.month()), 2)) = '-';
  return write_padded(to + 1, static_cast<unsigned>(date.day()), 2);
}

[[gnu::flatten]] void append_local(std::string& out, LocalTime time, char separator, int digits) {
  const auto midnight = floor<days>(time);
  const auto second = static_cast<uint32_t>((time - midnight) / seconds{1});
  std::array<char, 32> text{};
  char* to = write_date(text.data(), midnight.time_since_epoch().count());
  *to = separator;
  *(to = write_padded(to + 1, second / 3600, 2)) = ':';
  *(to = write_padded(to + 1, second / 60 % 60, 2)) = ':';
  *(to = write_padded(to + 1, second % 60, 2)) = '.';
  write_padded(to + 1, static_cast<uint32_t>(((time - midnight) % seconds{1}).count()), 6);
  out.append(text.data(), static_cast<size_t>(to - text.data()) + static_cast<size_t>(digits == 0 ? 0 : 1 + digits));
}

}  // namespace

std::optional<Instant> parse_timestamp(std::string_view text, const TimeZone& zone) {
  const auto date = take_date(text);
  if (!date) return std::nullopt;
  LocalTime time = *date;
  if (!text.empty()) {
    const auto of_day = take_any(text, "Tt ") ? take_time(text) : std::nullopt;
    if (!of_day) return std::nullopt;
    time += *of_day;
  }
  if (text.empty()) return if_in_range(zone.to_instant(time));
  take_any(text, " ");
  const bool utc = same_name(text, "Z") || same_name(text, "UTC") || same_name(text, "GMT");
  const auto offset = utc ? Duration{} : parse_utc_offset(text);
  return offset ? if_in_range(Instant{time.time_since_epoch() - *offset}) : std::nullopt;
}

std::optional<Duration> parse_utc_offset(std::string_view text) {
  const int sign = text.starts_with('-') ? -1 : 1;
  if (!take_any(text, "+-")) return std::nullopt;
  const int h = take_digits<2>(text);
  const int m = take_any(text, ":") || !text.empty() ? take_digits<2>(text) : 0;
  const int s = take_any(text, ":") ? take_digits<2>(text) : 0;
  if ((h | m | s) < 0 || h > 23 || m > 59 || s > 59 || !text.empty()) return std::nullopt;
  return sign * (hours{h} + minutes{m} + seconds{s});
}

std::optional<int64_t> parse_date(std::string_view text) {
  const auto date = take_date(text);
  if (!date || !text.empty()) return std::nullopt;
  return date->time_since_epoch().count();
}

std::optional<Instant> parse_epoch(std::string_view number, EpochUnit unit) {
  const ParsedDecimal parsed = parse_decimal(number, 27, 6, Rounding::down);
  if (!parsed.has_value()) return std::nullopt;
  const auto in_unit = [&](EpochUnit candidate) {
    return floor_divide(parsed.value, power_of_ten(3 * (static_cast<int>(candidate) - 1)));
  };
  const auto within = [](Int128 micros, Instant first, Instant last) {
    return micros >= micros_of(first) && micros <= micros_of(last)
               ? std::optional{instant_at(static_cast<int64_t>(micros))}
               : std::nullopt;
  };
  if (unit != EpochUnit::detect) return within(in_unit(unit), earliest_timestamp, latest_timestamp);
  for (const EpochUnit candidate : {EpochUnit::seconds, EpochUnit::millis, EpochUnit::micros, EpochUnit::nanos}) {
    const auto found = within(in_unit(candidate), sys_days{1990y / 1 / 1}, sys_days{2101y / 1 / 1} - Duration{1});
    if (found) return found;
  }
  return std::nullopt;
}

void append_iso_timestamp(std::string& out, Instant instant, const TimeZone& zone) {
  const LocalTime local = zone.to_local(instant);
  append_local(out, local, 'T', micros_of(instant) % 1000 == 0 ? 3 : 6);
  const int64_t offset = (local.time_since_epoch() - instant.time_since_epoch()) / seconds{1};
  if (offset == 0) {
    out += 'Z';
    return;
  }
  out += offset < 0 ? '-' : '+';
  append_padded(out, std::abs(offset) / 3600, 2);
  out += ':';
  append_padded(out, std::abs(offset) / 60 % 60, 2);
  if (offset % 60 == 0) return;
  out += ':';
  append_padded(out, std::abs(offset) % 60, 2);
}

std::string iso_timestamp(Instant instant, const TimeZone& zone) {
  std::string text;
  append_iso_timestamp(text, instant, zone);
  return text;
}

void append_sql_timestamp(std::string& out, LocalTime time, int digits) { append_local(out, time, ' ', digits); }

void append_date(std::string& out, int64_t days) {
  std::array<char, 16> text{};
  out.append(text.data(), write_date(text.data(), days));
}

}  // namespace weir
