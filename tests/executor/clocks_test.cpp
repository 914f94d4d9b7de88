#include <gmock/gmock.h>

#include "tests/support/eventually.h"
#include "tests/support/next_event.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class Clocks : public testing::Test {
 protected:
  void create_counted_stream(const std::string& options) {
    weir.query("CREATE STREAM s (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's', " + options +
               "); CREATE MATERIALIZED VIEW v AS SELECT COUNT(*) AS n FROM s GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE)");
  }

  void create_processing_time_view() {
    weir.query(
        "CREATE STREAM s (v INT, pt AS PROCTIME());"
        "CREATE MATERIALIZED VIEW v AS SELECT window_start, SUM(v) AS total FROM s GROUP BY TUMBLE(pt, INTERVAL '10' "
        "SECOND)");
  }

  std::string watermark() { return weir.query("SELECT watermark FROM sys.streams").at(0).substr(11, 12); }

  TestEngine weir{{.is_durable = true}};
  ManualClock& clock = weir.clock();
};

TEST_F(Clocks, OneQueryTellsWhyAWindowIsNotClosing) {
  create_counted_stream("'on-error' = 'fail'");
  weir.send("s", "10", "slow");
  weir.send("s", "500", "fast");
  EXPECT_THAT(weir.query("SELECT watermark, next_close, held_back_by FROM sys.views"),
              ElementsAre("1970-01-01T00:00:10.000Z,1970-01-01T00:01:00.000Z,slow"));
  EXPECT_THAT(weir.query("SELECT partition, idle, holding_back FROM sys.partitions"),
              UnorderedElementsAre("slow,false,true", "fast,false,false"));
}

TEST_F(Clocks, AnIdlePartitionLetsGoAndWakesAtTheWatermark) {
  create_counted_stream("'scan.watermark.idle-timeout' = '30 s'");
  weir.send("s", "10", "slow");
  clock.pass(29s);
  weir.send("s", "100", "fast");
  EXPECT_THAT(weir.query("SELECT * FROM v"), IsEmpty());
  clock.pass(1s);
  EXPECT_THAT(weir.query("SELECT * FROM v"), ElementsAre("1"));
  weir.restart();
  EXPECT_THAT(weir.query("SELECT partition FROM sys.partitions WHERE idle"), ElementsAre("slow"));

  weir.send("s", "20", "slow");
  weir.send("s", "200", "fast");
  EXPECT_EQ(watermark(), "00:01:40.000");
  EXPECT_THAT(weir.query("SELECT late_rows, held_back_by FROM sys.views"), ElementsAre("1,slow"));
}

TEST_F(Clocks, JumpsAndDowntimeMakeNoPartitionIdle) {
  create_counted_stream("'scan.watermark.idle-timeout' = '30 s'");
  weir.send("s", "10", "slow");
  weir.send("s", "100", "fast");
  clock.jump(24h);
  EXPECT_EQ(watermark(), "00:00:10.000");
  weir.stop();
  clock.pass(1h);
  weir.restart();
  EXPECT_EQ(watermark(), "00:00:10.000");
  clock.jump(-48h);
  clock.pass(30s);
  EXPECT_EQ(watermark(), "00:01:40.000");
}

TEST_F(Clocks, IdleAdvanceGainsOnlyTheTimeThatReallyPasses) {
  create_counted_stream("'watermark.idle-advance' = '5 s'");
  weir.send("s", "10");
  clock.pass(5s);
  EXPECT_EQ(watermark(), "00:00:10.000");
  clock.pass(20s);
  clock.jump(1h);
  EXPECT_EQ(watermark(), "00:00:30.000");
  clock.jump(-2h);
  clock.pass(10s);
  EXPECT_EQ(watermark(), "00:00:40.000");

  weir.stop();
  clock.pass(1h);
  weir.restart();
  EXPECT_EQ(watermark(), "00:00:40.000");
  clock.pass(24999ms);
  EXPECT_THAT(weir.query("SELECT * FROM v"), IsEmpty());
  clock.pass(1ms);
  EXPECT_THAT(weir.query("SELECT * FROM v"), ElementsAre("1"));
}

TEST_F(Clocks, TheLastWindowClosesWithNoOneAsking) {
  create_counted_stream("'watermark.idle-advance' = '5 s'");
  weir.send("s", "10");
  const auto subscription = weir.subscribe({.view = "v"});
  next_of<Subscription::Ready>(*subscription);
  clock.pass(1min);
  EXPECT_EQ(count_rows(next_changes(*subscription)->batches), 1U);
}

TEST_F(Clocks, ArrivalTimeNeverGoesBackAndItsWindowsKeepClosing) {
  create_processing_time_view();
  weir.send("s", "1");
  clock.jump(-1h);
  weir.send("s", "2");
  weir.restart();
  weir.send("s", "4");
  clock.pass(20s);
  EXPECT_THAT(weir.query("SELECT * FROM v"), ElementsAre("2026-01-01T00:00:00.000Z,7"));
}

TEST_F(Clocks, AReplayUsesTheRecordedClock) {
  create_processing_time_view();
  weir.send("s", "1");
  clock.jump(1h);
  weir.send("s", "2");
  clock.pass(10s);
  const Lines expected{"2026-01-01T00:00:00.000Z,1", "2026-01-01T01:00:00.000Z,2"};
  EXPECT_EQ(sorted(weir.query("SELECT * FROM v")), expected);
  clock.jump(-24h);
  weir.restart();
  EXPECT_EQ(sorted(weir.query("SELECT * FROM v")), expected);
}

TEST_F(Clocks, ARowAcceptedOnceIsNotJudgedAgainByALaterClock) {
  create_counted_stream("'on-error' = 'fail'");
  weir.send("s", "2025-12-31T23:00:00Z");
  clock.jump(-24h);
  weir.restart();
  EXPECT_THAT(weir.query("SELECT COUNT(*) FROM s"), ElementsAre("1"));
  EXPECT_THROW(weir.send("s", "2025-12-31T23:00:00Z"), UserError);
}

TEST_F(Clocks, EveryHoldsBackOpenRowsButNotClosedOnes) {
  weir.query(
      "CREATE STREAM s (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');"
      "CREATE MATERIALIZED VIEW v AS SELECT COUNT(*) AS n FROM s GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE) EMIT CHANGES "
      "EVERY INTERVAL '5' SECOND");
  const auto subscription = weir.subscribe({.view = "v"});
  next_of<Subscription::Ready>(*subscription);
  const auto published_counts = [&] {
    weir.query("SELECT 1");
    std::vector<int64_t> counts;
    while (const auto event = subscription->poll()) {
      const auto* changes = std::get_if<Subscription::Changes>(&*event);
      // A set with no rows only tells the watermark.
      if (changes != nullptr && !changes->set->batches.empty())
        counts.push_back(changes->set->batches[0].columns[0]->values<int64_t>()[0]);
    }
    return counts;
  };
  for (const char* time : {"1", "2", "3"}) weir.send("s", time);
  EXPECT_THAT(published_counts(), ElementsAre(1));
  EXPECT_THAT(weir.query("SELECT * FROM v"), ElementsAre("3"));
  clock.pass(5s);
  EXPECT_THAT(published_counts(), ElementsAre(3));
  weir.send("s", "4");
  weir.send("s", "60");
  EXPECT_THAT(published_counts(), ElementsAre(4));
}

TEST_F(Clocks, EndlessGeneratedRowsComeAtTheirRateAndGoOnAfterARestart) {
  weir.query(
      "CREATE STREAM g (id BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '10', 'fields.id.kind' = "
      "'sequence', 'fields.id.start' = '1')");
  EXPECT_THAT(weir.query("SELECT COUNT(*) FROM g"), ElementsAre("0"));
  clock.pass(2s);
  EXPECT_THAT(weir.query("SELECT COUNT(*) FROM g"), ElementsAre("20"));
  weir.restart();
  weir.query("SELECT 1");
  clock.pass(1s);
  EXPECT_THAT(weir.query("SELECT COUNT(*), COUNT(DISTINCT id), MAX(id) FROM g"), ElementsAre("30,30,30"));
}

}  // namespace
}  // namespace weir::test
