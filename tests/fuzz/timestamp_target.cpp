#include "parser/value/time_pattern.h"
#include "parser/value/timestamp_text.h"
#include "tests/fuzz/targets.h"

namespace weir::fuzz {
namespace {

void check(std::optional<Instant> instant) {
  if (instant)
    require(parse_timestamp(iso_timestamp(*instant), {}) == instant, "what is read can be printed and read again");
}

/// A text, perhaps followed by a line with its pattern.
void run_timestamp(const std::string& input) {
  static const TimeZone zone = TimeZone::find("Europe/Berlin").value();
  const std::string text = input.substr(0, input.find('\n'));
  for (const DayOrder order : {DayOrder::refused, DayOrder::evident, DayOrder::day_first, DayOrder::month_first}) {
    if (const auto written = read_written_time(text, order)) check(written->instant(zone));
  }
  for (const EpochUnit unit : {EpochUnit::detect, EpochUnit::seconds, EpochUnit::nanos}) check(parse_epoch(text, unit));
  check(parse_timestamp(text, zone));
  parse_date(text);
  std::optional<TimePattern> pattern;
  try {
    pattern.emplace(input.substr(std::min(text.size() + 1, input.size())));
  } catch (const std::invalid_argument&) {
    return;
  }
  if (const auto written = pattern->read(text)) check(written->instant(zone));
}

std::vector<std::string> timestamp_seeds() {
  return {"2025-06-01T16:05:09.123456789+02:00[Europe/Oslo]",
          "2025-W22-7T1405Z",
          "[01/Jun/2025:14:05:09 +0000]",
          "Sunday, 01-Jun-25 14:05:09 GMT",
          "Sun Jun  1 14:05:09 UTC 2025",
          "June 1st, 2025 2:05 p.m.",
          "-1.7356896e9",
          "03/04/2025 14:05\ndd/MM/yyyy HH:mm[:ss.SSS]['Z'XXX]",
          "Thu 3 Apr 25 02:05 PM +01\n%a %d %b %y %I:%M %p %z",
          "20250403 14\nYYYYMMDD HH24"};
}

}  // namespace

Target timestamp_target() { return {run_timestamp, timestamp_seeds}; }

}  // namespace weir::fuzz
