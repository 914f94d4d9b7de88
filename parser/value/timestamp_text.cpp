#include "parser/value/timestamp_text.h"

#include <array>

#include "parser/value/decimal.h"
#include "parser/value/time_scanner.h"

namespace weir {
namespace {

using namespace std::chrono;

/// Writes the last `width` digits of `value`, and returns their end.
char* write_padded(char* to, uint32_t value, int width) {
#pragma GCC unroll 6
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
  const std::optional<WrittenTime> written = read_written_time(text);
  return written ? written->instant(zone) : std::nullopt;
}

std::optional<Duration> parse_utc_offset(std::string_view text) {
  TimeScanner in(text);
  const std::optional<Duration> offset = in.offset();
  return in.at_end() ? offset : std::nullopt;
}

std::optional<int64_t> parse_date(std::string_view text) {
  const std::optional<WrittenTime> written = read_written_time(text);
  return written && !written->has_time ? written->date() : std::nullopt;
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
