#include <fmt/core.h>
#include <gmock/gmock.h>

#include "parser/value/text.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;

class Inspecting : public testing::Test {
 protected:
  Inspecting() {
    weir.query(
        "CREATE STREAM s (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');"
        "CREATE MATERIALIZED VIEW v AS SELECT k, COUNT(*) AS n FROM s WHERE k <> 'x' GROUP BY k, TUMBLE(ts, INTERVAL "
        "'10' SECOND);"
        "INSERT INTO s VALUES ('a', 1), ('x', 2), ('a', 3), ('b', 12), ('late', 4)");
  }

  TestEngine weir;
};

TEST_F(Inspecting, AnalyzingAQueryRunsItAndCountsEachOperatorsRows) {
  const Answer answer = weir.run(
      "EXPLAIN ANALYZE SELECT COUNT(*) FROM s WHERE k <> 'x' GROUP BY k, TUMBLE(ts, INTERVAL '10' SECOND) LIMIT 1");
  EXPECT_THAT(joined(answer.rows, " "),
              ContainsRegex("Output.*rows=1 .*PaneAggregate.*rows=[12] time=[0-9.]+ ms.*Exchange.*rows=4 "
                            "time.*Filter.*rows=4 time.*Scan.*rows=5 time"));
  EXPECT_THAT(answer.notices, ElementsAre(testing::HasSubstr("1 late row")));
}

TEST_F(Inspecting, RejectedRowsComeWholeAndInOrderOverManyPages) {
  std::string body;
  for (int row = 0; row < 20'000; ++row) body += "{\"n\":\"no number\"}\n";
  for (const std::string name : {"first", "second"}) {
    weir.query("CREATE STREAM " + name + " (n INT) WITH ('on-error' = 'skip')");
    weir.send(name, body);
  }
  EXPECT_THAT(
      weir.query("SELECT stream, COUNT(DISTINCT line), LAST_VALUE(line) FROM sys.rejected GROUP BY 1 ORDER BY 1"),
      ElementsAre("first,20000,20000", "second,20000,20000"));
}

TEST_F(Inspecting, ASubscriptionThatIsNoLongerWantedStopsCatchingUp) {
  const std::stop_source wanted;
  wanted.request_stop();
  EXPECT_THAT([&] { weir.subscribe({.sql = "SELECT k FROM s", .cancelled = wanted.get_token()}); },
              testing::ThrowsMessage<UserError>(testing::HasSubstr("cancelled")));
}

TEST_F(Inspecting, AnalyzingAViewTellsWhatItHasDoneSoFar) {
  EXPECT_THAT(
      joined(weir.query("EXPLAIN ANALYZE v"), " "),
      ContainsRegex("Output.*rows=1 state=.*PaneAggregate.*rows=1 time=[0-9.]+ ms state=[0-9]+ KiB.*Scan.*rows=5"));
  EXPECT_THAT(weir.query("SELECT operator, rows_out FROM sys.operators WHERE operator <> 'Project' ORDER BY position"),
              ElementsAre("Scan,5", "Filter,4", "Exchange,4", "PaneAggregate,1", "Output,1"));
}

TEST_F(Inspecting, TheTimelineHasEachRowOfATrickle) {
  Lines rows = weir.query("SELECT event_time, watermark, late, window_end FROM sys.timeline ORDER BY event_time");
  for (std::string& row : rows) {
    for (size_t at = 0; (at = row.find("1970-01-01T00:00:")) != std::string::npos;)
      row.replace(at, 24, row.substr(at + 17, 2));
  }
  EXPECT_THAT(rows, ElementsAre("01,,false,10", "03,02,false,10", "04,12,true,10", "12,03,false,20"));
  EXPECT_THAT(weir.query("SELECT view, step_ms, is_session, allowed_lateness_ms FROM sys.windows"),
              ElementsAre("v,10000,false,0"));
}

TEST_F(Inspecting, TheTimelineOfAFloodIsABoundedSample) {
  for (int second = 20; second < 100; ++second) {
    std::string rows;
    for (int row = 0; row < 100; ++row) rows += fmt::format("a,{}\n", second);
    weir.clock().pass(std::chrono::seconds{1});
    weir.send("s", rows);
  }
  EXPECT_THAT(weir.query("SELECT COUNT(*), COUNT(DISTINCT event_time) FROM sys.timeline WHERE NOT late"),
              ElementsAre("600,60"));
}

TEST_F(Inspecting, WindowsOverViewsAndTheClockAreListedToo) {
  weir.query(
      "CREATE MATERIALIZED VIEW w AS SELECT window_time, COUNT(*) AS n FROM s GROUP BY TUMBLE(ts, INTERVAL '1' SECOND);"
      "CREATE MATERIALIZED VIEW hourly AS SELECT SUM(n) AS n FROM w GROUP BY TUMBLE(window_time, INTERVAL '1' HOUR);"
      "CREATE MATERIALIZED VIEW large AS SELECT * FROM hourly WHERE n > 9; CREATE STREAM p (v INT, pt AS PROCTIME());"
      "CREATE MATERIALIZED VIEW timed AS SELECT COUNT(*) FROM p GROUP BY TUMBLE(pt, INTERVAL '2' SECOND); INSERT INTO "
      "p VALUES (1)");
  EXPECT_THAT(weir.query("SELECT view, step_ms, follows_clock FROM sys.windows WHERE view NOT IN ('v', 'w')"),
              ElementsAre("hourly,3600000,false", "large,3600000,false", "timed,2000,true"));
  EXPECT_THAT(weir.query("SELECT late FROM sys.timeline WHERE view = 'timed'"), ElementsAre("false"));
}

TEST_F(Inspecting, TheCatalogCanBeSelected) {
  weir.query(
      "CREATE VIEW twice AS SELECT n * 2 AS m FROM v; CREATE SINK k FROM LATE(v) WITH ('connector' = 'sqlite', 'path' "
      "= 'a.db')");
  EXPECT_THAT(weir.query("SELECT name, kind, reads, connector FROM sys.objects"),
              ElementsAre("s,stream,,", "v,materialized view,s,", "twice,view,v,", "k,sink,v,sqlite"));
  EXPECT_THAT(weir.query("SELECT object, name, type FROM sys.columns WHERE object IN ('v', 'twice')"),
              ElementsAre("v,k,STRING", "v,n,BIGINT", "twice,m,BIGINT"));
  EXPECT_THAT(sorted(weir.query("SELECT * FROM sys.words WHERE word IN ('SUM', 'AND', 'INT', '+', 'IS NULL')")),
              ElementsAre("AND,keyword", "INT,type", "SUM,function"));
}

}  // namespace
}  // namespace weir::test
