#include "executor/window/window_clock.h"

#include <gtest/gtest.h>

#include "parser/value/timestamp_text.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;

/// Minute by minute across a change of the zone's offset.
void check_around(const std::string& zone, const std::string& change, Duration size) {
  SCOPED_TRACE(zone + ' ' + change);
  const WindowSpec spec{.kind = WindowKind::tumble, .size = size, .slide = size, .zone = TimeZone::find(zone).value()};
  const WindowClock clock(spec);
  const Instant middle = parse_timestamp(change, {}).value();
  ASSERT_NE(spec.zone.offset_at(middle - 1min), spec.zone.offset_at(middle));
  for (Instant time = middle - 3h; time < middle + 3h; time += 1min) {
    const Duration reading = clock.reading_at(time);
    ASSERT_LE(clock.reading_at(time - 1min), reading);
    if (time < middle || time >= middle + size) {
      ASSERT_EQ((spec.zone.to_local(time).time_since_epoch() - reading) % size, 0min);
    }
    const Duration wanted = time.time_since_epoch() + spec.zone.standard_offset();
    const Instant first = clock.first_reaching(wanted);
    ASSERT_GE(clock.reading_at(first), wanted);
    ASSERT_LT(clock.reading_at(first - 1us), wanted);
  }
}

TEST(WindowClock, StaysOnTheMarksOfTheLocalClockAndNeverGoesBack) {
  for (const Duration size : {7min, 20min, 40min, 45min, 60min}) {
    check_around("Europe/Berlin", "2025-03-30T01:00:00Z", size);
    check_around("Europe/Berlin", "2025-10-26T01:00:00Z", size);
    check_around("Australia/Lord_Howe", "2025-04-05T15:00:00Z", size);
    check_around("Australia/Lord_Howe", "2025-10-04T15:30:00Z", size);
    check_around("America/Caracas", "2007-12-09T07:00:00Z", size);
    check_around("America/Caracas", "2016-05-01T07:00:00Z", size);
  }
}

}  // namespace
}  // namespace weir::test
