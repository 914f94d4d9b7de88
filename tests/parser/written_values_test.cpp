#include <gmock/gmock.h>

#include "parser/value/number_text.h"
#include "parser/value/time_pattern.h"
#include "parser/value/timestamp_text.h"

namespace weir {
namespace {

std::string in_utc(const std::optional<WrittenTime>& written) {
  const std::optional<Instant> instant = written ? written->instant({}) : std::nullopt;
  return instant ? iso_timestamp(*instant) : "none";
}

TEST(WrittenTimes, EverySpellingOfOneInstantIsRead) {
  for (const char* text : {"2025-06-01T14:05:09Z",
                           "2025-06-01t14:05:09z",
                           "2025-06-01 14:05:09 UTC",
                           "2025-06-01 16:05:09 +02:00",
                           "2025-06-01T16:05:09+0200",
                           "2025-06-01T09:05:09-05",
                           "2025-06-01 14:05:09,000",
                           "2025-06-01T14:05:09.000000000Z",
                           "20250601T140509Z",
                           "2025-152T14:05:09Z",
                           "2025-W22-7T14:05:09Z",
                           "2025W227T140509Z",
                           "2025/06/01 14:05:09",
                           "2025/6/1 2:05:09 PM",
                           "2025.06.01 14:05:09",
                           "01/Jun/2025:16:05:09 +0200",
                           "[01/Jun/2025:14:05:09 +0000]",
                           "Sun, 01 Jun 2025 14:05:09 GMT",
                           "Sunday, 01-Jun-25 14:05:09 GMT",
                           "Sun Jun  1 14:05:09 2025",
                           "Sun Jun  1 14:05:09 UTC 2025",
                           "June 1, 2025 2:05:09 pm",
                           "1st June 2025 14:05:09",
                           "1-JUN-2025 14:05:09",
                           "2025-06-01T16:05:09+02:00[Europe/Oslo]",
                           "2025-06-01 16:05:09 Europe/Oslo"})
    EXPECT_EQ(in_utc(read_written_time(text)), "2025-06-01T14:05:09.000Z") << text;
}

TEST(WrittenTimes, TwelveOClockIsNoonOrMidnight) {
  EXPECT_EQ(in_utc(read_written_time("2025-06-01 12:30 AM")), "2025-06-01T00:30:00.000Z");
  EXPECT_EQ(in_utc(read_written_time("2025-06-01 12:30 PM")), "2025-06-01T12:30:00.000Z");
  EXPECT_EQ(in_utc(read_written_time("2025-06-01T24:00:00")), "2025-06-02T00:00:00.000Z");
}

TEST(WrittenTimes, WhatIsWrongOrUnclearIsNotRead) {
  for (const char* text :
       {"", "2025-02-29", "2025-13-01", "2025-06-01 25:00", "2025-06-01 13:00 AM", "2025-06-01 10:61", "2025-366",
        "2025-W54-1", "Mon, 01 Jun 2025 14:05:09 GMT", "01-Jun-25", "Jun 1 14:05:09", "2025-06-01 14:05:09 IST",
        "2025-06-01 14:05:09 x", "20250601", "13/06/2025"})
    EXPECT_EQ(in_utc(read_written_time(text)), "none") << text;
}

TEST(WrittenTimes, DayAndMonthAreNeverGuessed) {
  EXPECT_EQ(in_utc(read_written_time("03/04/2025", DayOrder::evident)), "none");
  EXPECT_EQ(in_utc(read_written_time("13/04/2025", DayOrder::evident)), "2025-04-13T00:00:00.000Z");
  EXPECT_EQ(in_utc(read_written_time("03/04/2025", DayOrder::day_first)), "2025-04-03T00:00:00.000Z");
  EXPECT_EQ(in_utc(read_written_time("03/04/2025", DayOrder::month_first)), "2025-03-04T00:00:00.000Z");
}

TEST(TimePatterns, ReadInEachManner) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"dd/MM/yyyy HH:mm:ss", "03/04/2025 14:05:09"},
      {"M/d/yy h:mm:ss a", "4/3/25 2:05:09 PM"},
      {"%d.%m.%Y %H:%M:%S", "03.04.2025 14:05:09"},
      {"DD/MM/YYYY HH24:MI:SS", "03/04/2025 14:05:09"},
      {"dd/MM/yyyy hh:mm:ss", "03/04/2025 14:05:09"},
      {"yyyyMMddHHmmss", "20250403140509"},
      {"yyyy-MM-dd'T'HH:mm:ss[.SSS]XXX", "2025-04-03T16:05:09+02:00"},
      {"dd/MM/yyyy", "03/04/2025 14:05:09"},
      {"EEE, d MMM yyyy HH:mm:ss", "Thu, 3 Apr 2025 14:05:09"}};
  for (const auto& [pattern, text] : cases)
    EXPECT_EQ(in_utc(TimePattern(pattern).read(text)), "2025-04-03T14:05:09.000Z") << pattern;
  EXPECT_EQ(in_utc(TimePattern("dd/MM/yyyy").read("04/13/2025")), "none");
}

TEST(TimePatterns, OnesThatWouldMisreadAreRefused) {
  for (const char* pattern : {"", "HH:mm", "dd/mm/yyyy HH:mm", "%d/%m/%Y %Q"})
    EXPECT_THROW(TimePattern{pattern}, std::invalid_argument) << pattern;
}

TEST(WrittenNumbers, NeedNoConventionWhereOnlyOneFits) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"1,5", "1.5"},           {"-0,125", "-0.125"},         {"1,234.50", "1234.50"}, {"1.234,50", "1234.50"},
      {"1,234,567", "1234567"}, {"1 234 567,8", "1234567.8"}, {"1'234.5", "1234.5"}};
  for (const auto& [text, plain] : cases) EXPECT_EQ(NumberReadings(text).under(DecimalMark::unknown), plain) << text;
}

TEST(WrittenNumbers, OthersFollowTheirConventionOrAreRefused) {
  EXPECT_EQ(NumberReadings("1,234").under(DecimalMark::unknown), std::nullopt);
  EXPECT_EQ(NumberReadings("1,234").under(DecimalMark::point), "1234");
  EXPECT_EQ(NumberReadings("1,234").under(DecimalMark::comma), "1.234");
  EXPECT_EQ(NumberReadings("1.234").under(DecimalMark::comma), "1234");
  for (const char* text : {"1,2,3", "12,34.5", "1.2.3", "1 2", ",", "1,,000"})
    EXPECT_EQ(NumberReadings(text).under(DecimalMark::unknown), std::nullopt) << text;
}

}  // namespace
}  // namespace weir
