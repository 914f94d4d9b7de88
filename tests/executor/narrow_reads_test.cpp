// A query that fixes a key or bounds a time reads little more than the rows that it needs.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class NarrowReads : public testing::Test {
 protected:
  NarrowReads() {
    weir.query(
        "CREATE STREAM s (k INT, name STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');"
        "CREATE MATERIALIZED VIEW by_key AS SELECT k, name, COUNT(*) AS n FROM s GROUP BY k, name;"
        "CREATE MATERIALIZED VIEW by_window AS SELECT k, window_start, window_end, COUNT(*) AS n FROM s "
        "GROUP BY k, TUMBLE(ts, INTERVAL '1' MINUTE);"
        "CREATE TABLE t (k INT PRIMARY KEY, v INT)");
    // Each minute has all 1000 keys.
    for (int minute = 0; minute < 50; ++minute) {
      std::string events;
      std::string updates;
      for (int key = 0; key < 1000; ++key) {
        events += fmt::format("{},n{},{}\n", key, key % 10, minute * 60);
        updates += fmt::format("{},{}\n", key, minute);
      }
      weir.send("s", events);
      weir.send("t", updates);
    }
  }

  int rows_read(const std::string& query) {
    const std::string plan = joined(weir.query("EXPLAIN ANALYZE " + query), "\n");
    return std::stoi(plan.substr(plan.find("rows=", plan.find("Scan")) + 5));
  }

  TestEngine weir{{.is_durable = true}};
};

TEST_F(NarrowReads, OfAKey) {
  EXPECT_EQ(rows_read("SELECT * FROM by_key WHERE k = 77 AND name = 'n7'"), 1);
  EXPECT_EQ(rows_read("SELECT n FROM by_key WHERE name IN ('n1', 'n2') AND k IN (1, 2, 2, NULL) AND n > 0"), 2);
  EXPECT_EQ(rows_read("SELECT * FROM by_key WHERE k = 77"), 1000);
  EXPECT_EQ(rows_read("SELECT * FROM by_window WHERE 70 + 7 = k"), 49);
  weir.send("s", "0,n0,9000");
  EXPECT_EQ(rows_read("SELECT * FROM by_window WHERE k = 77"), 50);
}

TEST_F(NarrowReads, OfATableCostItsPresentRows) {
  for (const char* step : {"SELECT 1", "CHECKPOINT"}) {
    weir.query(step);
    weir.restart();
    EXPECT_EQ(rows_read("SELECT * FROM t"), 1000);
    EXPECT_EQ(rows_read("SELECT * FROM t WHERE k = 77"), 1);
    EXPECT_THAT(weir.query("SELECT * FROM t WHERE k = 77"), ElementsAre("77,49"));
  }
}

TEST_F(NarrowReads, OfSomeTimes) {
  weir.query("CHECKPOINT");
  weir.restart();
  const std::string minutes = "BETWEEN TIMESTAMP '1970-01-01 00:20:00' AND TIMESTAMP '1970-01-01 00:21:00'";
  EXPECT_LE(rows_read("SELECT * FROM s WHERE ts " + minutes), 8000);
  EXPECT_LE(rows_read("SELECT * FROM s WHERE ts > TIMESTAMP '1970-01-01 00:50:00' - INTERVAL '2' MINUTE"), 4000);
  EXPECT_THAT(weir.query("SELECT COUNT(*) FROM s WHERE ts " + minutes), ElementsAre("2000"));

  weir.query("CREATE MATERIALIZED VIEW passed AS SELECT * FROM s");
  EXPECT_LE(rows_read("SELECT * FROM passed WHERE ts " + minutes), 4096);
  EXPECT_THAT(weir.query("SELECT COUNT(*) FROM passed WHERE ts " + minutes), ElementsAre("2000"));
}

TEST_F(NarrowReads, OfSomeWindows) {
  const std::string query = "FROM by_window WHERE window_start = TIMESTAMP '1970-01-01 00:20:00'";
  EXPECT_LE(rows_read("SELECT * " + query), 4096);
  EXPECT_THAT(weir.query("SELECT COUNT(*) " + query), ElementsAre("1000"));
}

TEST(KeyedTables, KeepTheirRowsButNotOldVersions) {
  TestEngine weir({.is_durable = true});
  weir.query(
      "CREATE TABLE t (k INT PRIMARY KEY, v INT) WITH ('retention' = '1 h');"
      "CREATE STREAM s (k INT, pt AS PROCTIME()) WITH ('retention' = 'off');"
      "INSERT INTO t VALUES (1, 10); INSERT INTO s VALUES (1), (2); INSERT INTO t VALUES (2, 20)");
  const std::string lookup = "SELECT k, v FROM s LEFT JOIN t FOR SYSTEM_TIME AS OF pt USING (k)";
  weir.clock().pass(std::chrono::hours{2});
  weir.query("CHECKPOINT; INSERT INTO t VALUES (1, 11)");
  EXPECT_THAT(weir.query(lookup), ElementsAre("1,10", "2,"));

  weir.clock().pass(std::chrono::hours{2});
  weir.query("CHECKPOINT");
  weir.restart();
  EXPECT_THAT(weir.query("SELECT bytes FROM sys.streams WHERE name = 't'; SELECT * FROM t ORDER BY k"),
              ElementsAre("0", "1,11", "2,20"));
  for (const char* start : {"", "CREATE MATERIALIZED VIEW v AS "})
    EXPECT_THAT(weir.error_of(start + lookup), HasSubstr("'retention'"));
  weir.query("CREATE MATERIALIZED VIEW v WITH ('from' = 'now') AS " + lookup + "; INSERT INTO s VALUES (1)");
  weir.restart();
  EXPECT_THAT(weir.query("SELECT * FROM v"), ElementsAre("1,11"));
}

}  // namespace
}  // namespace weir::test
