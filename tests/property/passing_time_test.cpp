// Views whose rows or state depend on the clock, and sessions whose rows change.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "tests/property/scenario.h"
#include "tests/property/seeds.h"
#include "tests/property/timed_events.h"

namespace weir::test {
namespace {

/// In each, {} is a time that follows the clock. A `SELECT` computes it once, and needs no step of its own for that.
const Lines clock_queries{
    "SELECT id FROM s WHERE ts > {}",
    "SELECT id FROM s WHERE ts <= {} AND v > 0",
    "SELECT k, COUNT(*), MAX(v) FROM s WHERE ts BETWEEN {0} AND {0} + INTERVAL '4' SECOND GROUP BY k",
    "SELECT k, v FROM t WHERE ts >= {} OR v = 0",
    "SELECT k, v FROM t WHERE NOT (ts + v * INTERVAL '2' SECOND >= {})",
    "SELECT k FROM s GROUP BY k HAVING MAX(ts) < {}",
    "SELECT s.id, t.id AS partner FROM s JOIN t ON s.k = t.k AND s.ts > {}",
    "SELECT t.k, s.id FROM t LEFT JOIN s ON s.k = t.k AND s.ts > {0} WHERE t.ts < {0}",
    "SELECT k FROM t WHERE NOT EXISTS (SELECT 1 FROM s WHERE s.k = t.k AND s.ts > {})",
    "SELECT k FROM t WHERE EXISTS (SELECT 1 FROM s WHERE s.k = t.k AND s.ts > {} - t.v * INTERVAL '3' SECOND)",
    "SELECT k FROM t WHERE (SELECT MAX(ts) FROM s WHERE s.k = t.k) > {}",
    "SELECT id FROM s WHERE DATE_TRUNC('minute', ts) = DATE_TRUNC('minute', {}) ORDER BY v, id LIMIT 3",
    "SELECT id FROM s WHERE ts - {} > v * INTERVAL '1' SECOND",
};

class PassingTime : public TimedEventsTest {
 protected:
  void pass(int64_t millis) {
    weir.clock().pass(std::chrono::milliseconds{millis});
    now += millis;
  }

  Stream stream{"s"};
  Stream table{"t"};
  int64_t now = 0;
};

TEST_P(PassingTime, AViewThatFollowsTheClockEqualsItsSelect) {
  stream.time = table.time = micros_of(ManualClock::start) / 1000;
  const std::string query = fmt::format(fmt::runtime(clock_queries[GetParam() % clock_queries.size()]),
                                        fmt::format("(NOW() - {})", interval(below(9) * second)));
  SCOPED_TRACE(query);
  create(stream);
  create(table, true);
  const int64_t created_at = below(4);
  for (int64_t step = 0; step < 18; ++step) {
    if (step == created_at) weir.query("CREATE MATERIALIZED VIEW followed AS " + query);
    if (!one_in(3)) send(stream, 8);
    if (!one_in(3)) send(table, 8, true);
    pass(below(7) * second);
    maybe_restart();
    if (step < created_at || one_in(3)) continue;
    ASSERT_EQ(rows_of("SELECT * FROM followed"), rows_of(query)) << "after step " << step;
  }
}

TEST_P(PassingTime, AKeyThatNoRowTouchesStartsAfresh) {
  const int64_t lifetime = (1 + below(6)) * second;
  const std::string view =
      fmt::format("WITH ('state.ttl' = '{} ms') AS SELECT k, COUNT(*), COUNT(DISTINCT v) FROM s GROUP BY k", lifetime);
  create(stream);
  weir.query("CREATE MATERIALIZED VIEW counts " + view);
  struct Group {
    int64_t touched_at = 0;
    int64_t rows = 0;
    std::set<int64_t> values;
  };
  std::map<std::optional<int64_t>, Group> groups;
  Lines expected;
  for (int step = 0; step < 20; ++step) {
    send(stream, 3);
    for (const TimedEvent& event : std::exchange(stream.events, {})) {
      Group& group = groups[event.key];
      if (group.touched_at + lifetime <= now) group = {};
      group.touched_at = now;
      ++group.rows;
      if (event.value) group.values.insert(*event.value);
    }
    pass(below(4) * second);
    maybe_restart();
    expected.clear();
    for (const auto& [key, group] : groups)
      expected.push_back(fmt::format("{},{},{}", text_of(key), group.rows, group.values.size()));
    ASSERT_EQ(rows_of("SELECT * FROM counts"), sorted(expected)) << "after step " << step;
  }
  weir.query("CREATE MATERIALIZED VIEW afterwards " + view);
  EXPECT_EQ(rows_of("SELECT * FROM afterwards"), sorted(expected));
}

TEST_P(PassingTime, SessionsOverChangingRowsEqualThoseOfTheRowsThatAreLeft) {
  const int64_t gap = (1 + below(4)) * second;
  create(stream);
  const std::string rows = "(SELECT * FROM s QUALIFY ROW_NUMBER() OVER (PARTITION BY id % 13 ORDER BY id DESC) = 1)";
  weir.query(
      fmt::format("CREATE VIEW latest AS {0}; CREATE MATERIALIZED VIEW sessions AS "
                  "SELECT k, window_start, COUNT(*) FROM latest GROUP BY k, SESSION(ts, {1})",
                  rows, interval(gap)));
  for (int step = 0; step < 14; ++step) {
    send(stream, 8);
    maybe_restart();
    std::map<std::optional<int64_t>, std::multiset<int64_t>> times;
    for (const TimedEvent& event : std::span(stream.events).last(std::min<size_t>(13, stream.events.size())))
      times[event.key].insert(event.time);
    Lines expected;
    for (const auto& [key, all] : times) {
      for (auto first = all.begin(); first != all.end();) {
        auto last = std::adjacent_find(first, all.end(), [gap](int64_t a, int64_t b) { return b > a + gap; });
        if (last != all.end()) ++last;
        expected.push_back(fmt::format("{},{},{}", text_of(key), iso_time(*first), std::distance(first, last)));
        first = last;
      }
    }
    ASSERT_EQ(rows_of("SELECT * FROM sessions"), sorted(expected)) << "after step " << step;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, PassingTime, seeds(26));

}  // namespace
}  // namespace weir::test
