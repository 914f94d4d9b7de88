#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "parser/value/value.h"

namespace weir {

/// What the numbers or bytes of a column stand for, as Parquet, Avro and Kafka Connect each say in their own words.
struct Meaning {
  enum class Kind : uint8_t { plain, date, time_of_day, instant, local_time, decimal, variable_decimal, json, uuid };

  Kind kind = Kind::plain;
  /// How many digits of a time's or a decimal's number follow the point.
  int scale = 0;
  int precision = max_decimal_precision;

  bool is(Kind other) const { return kind == other; }
  bool is_moment() const { return is(Kind::date) || is(Kind::instant) || is(Kind::local_time); }
  /// Returns Weir's type for this meaning. Returns nothing for `plain`, and for a decimal that Weir cannot hold.
  std::optional<SqlType> type() const;

  /// A date's days or a timestamp's microseconds. Nothing outside the years 0000 to 9999.
  std::optional<int64_t> moment(int64_t count, const TimeZone& zone) const {
    constexpr int64_t most_days = 4'000'000;
    if (is(Kind::date))
      return count > -most_days && count < most_days && is_timestamp(instant_at(count * micros_per_day))
                 ? std::optional{count}
                 : std::nullopt;
    int64_t micros = scale == 9 ? floor_divide<int64_t>(count, 1000) : count;
    if ((scale == 3 && __builtin_mul_overflow(count, 1000, &micros)) || !is_timestamp(instant_at(micros)))
      return std::nullopt;
    return is(Kind::instant) || zone.is_utc() ? micros : micros_of(zone.to_instant(LocalTime{Duration{micros}}));
  }

  /// Spells a time of day, such as `23:59:59.999`.
  std::string time_of_day(int64_t count) const;
};

/// Looks up the name of a schema of Kafka Connect, such as `io.debezium.time.MicroTimestamp`.
Meaning connect_meaning(std::string_view name);

/// Reads a number in two's complement. Returns nothing if it has over 38 digits.
std::optional<Int128> big_endian_number(std::string_view bytes);

/// Spells `units` times 10^-`scale` as a number of JSON.
void append_scaled_number(std::string& out, Int128 units, int64_t scale);

std::string uuid_text(std::string_view bytes);

}  // namespace weir
