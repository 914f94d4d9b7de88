#include <gtest/gtest.h>

#include "parser/value/decimal.h"
#include "parser/value/interval_text.h"
#include "parser/value/text.h"
#include "parser/value/timestamp_text.h"

namespace weir {
namespace {

using namespace std::chrono_literals;

constexpr Instant new_year = std::chrono::sys_days{std::chrono::year{2025} / 1 / 1};

std::string decimal(std::string_view text, int precision, int scale) {
  const ParsedDecimal parsed = parse_decimal(text, precision, scale);
  if (!parsed.has_value()) return parsed.status == ParsedDecimal::Status::invalid ? "invalid" : "out of range";
  std::string out;
  append_decimal(out, parsed.value, scale);
  return out;
}

TEST(Decimal, RoundsHalfAwayFromZero) {
  EXPECT_EQ(decimal("1.005", 5, 2), "1.01");
  EXPECT_EQ(decimal("-1.005", 5, 2), "-1.01");
  EXPECT_EQ(decimal("1.00499999999999999999999999999999999999999999", 5, 2), "1.00");
  EXPECT_EQ(decimal("-0.004", 5, 2), "0.00");
}

TEST(Decimal, ReadsExponentsAndBarePoints) {
  EXPECT_EQ(decimal("12e-1", 5, 2), "1.20");
  EXPECT_EQ(decimal(".5", 5, 2), "0.50");
  EXPECT_EQ(decimal("0e999999999999", 5, 2), "0.00");
}

TEST(Decimal, RefusesWhatDoesNotFitOrIsNoNumber) {
  EXPECT_EQ(decimal("999.995", 5, 2), "out of range");
  EXPECT_EQ(decimal(std::string(39, '9'), 38, 0), "out of range");
  EXPECT_EQ(decimal(std::string(38, '9'), 38, 0), std::string(38, '9'));
  for (const char* text : {"", "-", ".", "1e", "1.2.3", "0x10"}) EXPECT_EQ(decimal(text, 5, 2), "invalid") << text;
}

TEST(Timestamp, ManySpellingsMeanOneInstant) {
  for (const char* text :
       {"2025-01-01", "2025-01-01T00:00:00Z", "2025-01-01 00:00:00", "2025-01-01T00:00:00.000000000Z",
        "2025-01-01T01:00:00+01:00", "2024-12-31T18:30:00-0530", "2025-01-01 02:00:00+02", "2025-01-01T00:00"}) {
    EXPECT_EQ(parse_timestamp(text, {}), new_year) << text;
  }
}

TEST(Timestamp, ImpossibleDatesAreRefused) {
  for (const char* text :
       {"2025-02-29 00:00:00", "2025-13-01 00:00:00", "2025-01-00 00:00:00", "2025-01-01 25:00:00",
        "2025-01-01 00:60:00", "2025-01-01 00:00:00x", "2025-01-01 00:00:0:", "1900-02-29 00:00:00"}) {
    EXPECT_EQ(parse_timestamp(text, {}), std::nullopt) << text;
  }
}

TEST(Timestamp, WhatIsPrintedReadsBack) {
  for (Instant time = earliest_timestamp; time < latest_timestamp; time += 9001h + 1234567us) {
    const std::string text = iso_timestamp(time);
    ASSERT_EQ(parse_timestamp(text, {}), time) << text;
  }
}

TEST(Timestamp, AnEpochsUnitIsTheOneThatLandsNearToday) {
  for (const char* text : {"1735689600", "1735689600000", "1735689600000000", "1735689600000000000"}) {
    EXPECT_EQ(parse_epoch(text, EpochUnit::detect), new_year) << text;
  }
  EXPECT_EQ(parse_epoch("1735689600.25", EpochUnit::detect), new_year + 250ms);
  EXPECT_EQ(parse_epoch("20250101", EpochUnit::detect), std::nullopt);
  EXPECT_EQ(parse_epoch("-1", EpochUnit::millis), Instant{-1ms});
}

TEST(TimeZone, ARepeatedTimeMeansItsFirstOccurrence) {
  const TimeZone berlin = TimeZone::find("Europe/Berlin").value();
  EXPECT_EQ(iso_timestamp(parse_timestamp("2025-10-26 02:30:00", berlin).value()), "2025-10-26T00:30:00.000Z");
  EXPECT_EQ(iso_timestamp(parse_timestamp("2025-03-30 02:30:00", berlin).value(), berlin),
            "2025-03-30T03:30:00.000+02:00");
}

TEST(TimeZone, IsFoundAgainByItsName) {
  for (const char* name : {"UTC", "Asia/Kolkata", "+05:30", "GMT-03:00"}) {
    const TimeZone zone = TimeZone::find(name).value();
    EXPECT_EQ(TimeZone::find(zone.name()).value().to_local(new_year), zone.to_local(new_year)) << name;
  }
}

TEST(TimeZone, IsNeverTheMachinesOrAFile) {
  for (const char* name : {"localtime", "/etc/localtime", "../zoneinfo/UTC", ""})
    EXPECT_FALSE(TimeZone::find(name)) << name;
}

TEST(Durations, ReadAsFlinks) {
  EXPECT_EQ(parse_duration("500 ms"), 500ms);
  EXPECT_EQ(parse_duration("10s"), 10s);
  EXPECT_EQ(parse_duration("5 min"), 5min);
  EXPECT_EQ(parse_duration("7 d"), 168h);
  EXPECT_EQ(parse_duration("-1 s"), std::nullopt);
  EXPECT_EQ(parse_duration("1 month"), std::nullopt);
}

TEST(Text, PrintableTextHasNoControlsOrBrokenBytes) {
  const std::string text = printable("a\x1b[31m\xff\n\xc2\x9b é");
  EXPECT_EQ(text.find_first_of("\x1b\xff\n\x9b"), std::string::npos);
  EXPECT_TRUE(text.starts_with("a") && text.ends_with(" é"));
}

}  // namespace
}  // namespace weir
