#include <gmock/gmock.h>

#include "tests/support/sqlite_file.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

using testing::ElementsAre;

/// Two rows for each of more keys than are handled at once, closed by one watermark.
class Spilling : public testing::TestWithParam<const char*> {};

TEST_P(Spilling, AWindowLargerThanMemoryReachesViewsAndSinksWhole) {
  TestEngine weir({.is_durable = true, .memory_bytes = size_t{64} << 10U});
  weir.query(
      std::string("CREATE STREAM s (k INT, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');"
                  "CREATE MATERIALIZED VIEW v AS SELECT k, window_end, COUNT(DISTINCT v) AS n FROM s GROUP BY k, ") +
      GetParam() +
      "; CREATE MATERIALIZED VIEW above AS SELECT COUNT(*), MIN(n), MAX(n), SUM(k) FROM v;"
      "CREATE SINK t FROM v WITH ('connector' = 'sqlite', 'path' = 'out.db')");
  for (const char* rest : {",1,1\n", ",2,2\n"}) {
    std::string rows;
    for (int key = 1; key <= 10'000; ++key) rows += std::to_string(key) + rest;
    weir.send("s", rows);
    weir.query("CHECKPOINT");
    weir.restart();
  }
  weir.query("ADVANCE WATERMARK ON s TO TIMESTAMP '1970-01-02 00:00:00'");
  const std::string summary = "SELECT COUNT(*), MIN(n), MAX(n), SUM(k) FROM ";
  EXPECT_THAT(weir.query("SELECT * FROM above;" + summary + 'v'),
              ElementsAre("10000,2,2,50005000", "10000,2,2,50005000"));
  EXPECT_THAT(weir.query("SELECT state_bytes FROM sys.views WHERE name = 'v'"), ElementsAre("0"));
  weir.wait_for_sinks();
  EXPECT_THAT(SqliteFile(weir.folder() / "out.db").query(summary + 't'), ElementsAre("10000,2,2,50005000"));
}

INSTANTIATE_TEST_SUITE_P(Windows, Spilling,
                         testing::Values("TUMBLE(ts, INTERVAL '1' MINUTE)",
                                         "TUMBLE(ts, INTERVAL '1' MINUTE) EMIT CHANGES",
                                         "SESSION(ts, INTERVAL '1' MINUTE)",
                                         "SESSION(ts, INTERVAL '1' MINUTE) EMIT CHANGES"));

}  // namespace
}  // namespace weir::test
