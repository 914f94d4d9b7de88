#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "parser/value/time_zone.h"

namespace weir {

/// Reads the spellings that `read_written_time` accepts. Text with no offset is read in `zone`.
std::optional<Instant> parse_timestamp(std::string_view text, const TimeZone& zone);

/// Reads `+05`, `+0530` or `-05:30`.
std::optional<Duration> parse_utc_offset(std::string_view text);

/// Reads a date as days since 1970.
std::optional<int64_t> parse_date(std::string_view text);

enum class EpochUnit : uint8_t { detect, seconds, millis, micros, nanos };

/// Reads a number of `unit`s since 1970. `detect` picks the unit that gives a year from 1990 to 2100.
std::optional<Instant> parse_epoch(std::string_view number, EpochUnit unit);

/// Appends text such as `2026-03-29T00:00:00.000+01:00`, with six fraction digits where the value needs them.
void append_iso_timestamp(std::string& out, Instant instant, const TimeZone& zone);
std::string iso_timestamp(Instant instant, const TimeZone& zone = {});

/// Appends text such as `2026-03-29 00:00:00.000`, with `digits` fraction digits.
void append_sql_timestamp(std::string& out, LocalTime time, int digits);

void append_date(std::string& out, int64_t days);

}  // namespace weir
