// Reading by key and by time, routing by key, and compacting a keyed table change no answer.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/property/seeds.h"
#include "tests/support/strict_client.h"
#include "tests/support/test_server.h"

namespace weir::test {
namespace {

class NarrowedReads : public testing::TestWithParam<uint64_t> {
 protected:
  uint64_t below(uint64_t limit) { return random() % limit; }
  template <class... Texts>
  std::string one_of(Texts... texts) {
    return std::array<std::string, sizeof...(texts)>{texts...}.at(below(sizeof...(texts)));
  }

  std::string some_events(int count) {
    std::string rows;
    for (int row = 0; row < count; ++row) {
      second += below(4) / 3;
      rows += fmt::format("{},{},{}\n", below(20) == 0 ? "" : std::to_string(below(30)), one_of("a", "b"),
                          second - below(below(9) == 0 ? 90 : 3));
    }
    return rows;
  }

  std::string some_condition(const std::string& time) {
    const auto instant = [&] { return fmt::format("TO_TIMESTAMP_LTZ({}, 0)", (100 + below(second - 90)) / 10 * 10); };
    const std::string key =
        one_of(fmt::format("k = {}", below(30)), fmt::format("k IN ({}, {}, NULL)", below(30), below(30)),
               fmt::format("{} = CAST(k AS BIGINT)", below(30)), "k = 2.0", "k = 2.5", "TRUE");
    const std::string times = one_of(fmt::format("{} {} {}", time, one_of("<", "<=", "=", ">=", ">"), instant()),
                                     fmt::format("{} {} {}", instant(), one_of("<", ">="), time),
                                     fmt::format("{} BETWEEN {} AND {}", time, instant(), instant()), "TRUE");
    return fmt::format("{} AND {} AND {}", key, one_of("name = 'a'", "name = 'a'", "TRUE"), times);
  }

  std::mt19937_64 random{GetParam()};
  uint64_t second = 100;
  size_t memory_bytes = GetParam() % 4 == 0 ? size_t{300} << 10U : size_t{1} << 30U;
};

TEST_P(NarrowedReads, GiveWhatReadingAllRowsGives) {
  TestServer server({.is_durable = true, .memory_bytes = memory_bytes});
  const std::string window =
      one_of("TUMBLE(ts, INTERVAL '10' SECOND)", "HOP(ts, INTERVAL '10' SECOND, INTERVAL '30' SECOND)",
             "SESSION(ts, INTERVAL '4' SECOND)");
  server.query(fmt::format(
      "CREATE STREAM s (k INT, name STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');"
      "CREATE MATERIALIZED VIEW passed WITH ('retention' = '1 h') AS SELECT * FROM s;"
      "CREATE MATERIALIZED VIEW v WITH ('retention' = '1 h') AS SELECT k, name, window_start, window_end, COUNT(*) AS "
      "n "
      "FROM s GROUP BY k, name, {} ALLOWED LATENESS INTERVAL '1' MINUTE EMIT CHANGES",
      window));
  server.post("/v1/streams/s", some_events(100));
  const std::string followed = fmt::format("k IN ({}, {}) AND name = 'b'", below(30), below(30));
  StrictClient routed(server.address(), R"("sql":"SELECT k, window_end, n FROM v WHERE )" + followed + '"', true);
  for (int round = 0; round < 4; ++round) {
    for (int request = 0; request < 3; ++request) server.post("/v1/streams/s", some_events(1500));
    for (int query = 0; query < 6; ++query) {
      const std::string source = one_of("s", "passed", "v", "v");
      const std::string condition = some_condition(source == "v" ? one_of("window_start", "window_end") : "ts");
      ASSERT_EQ(server.query(fmt::format("SELECT * FROM {} WHERE {}", source, condition)),
                server.query(fmt::format("SELECT * FROM {} WHERE CASE WHEN {} THEN TRUE END", source, condition)))
          << source << ": " << condition;
    }
  }
  server.query(fmt::format("ADVANCE WATERMARK ON s TO TO_TIMESTAMP_LTZ({}, 0)", second + 200));
  const Lines expected =
      server.query("SELECT k, window_end, n, 'final' FROM v WHERE CASE WHEN " + followed + " THEN TRUE END");
  ASSERT_FALSE(expected.empty());
  EXPECT_EQ(routed.read_until(expected), expected);
}

TEST_P(NarrowedReads, OfACompactedTableAgreeWithAMapOfItsRows) {
  TestEngine weir({.batch_rows = 7, .is_durable = true, .memory_bytes = GetParam() % 4 == 0 ? 1 : memory_bytes});
  weir.query(
      "CREATE TABLE t (k INT PRIMARY KEY, v INT) WITH ('retention' = '10 min');"
      "CREATE STREAM s (id INT, k INT, pt AS PROCTIME()) WITH ('retention' = '5 min')");
  const std::string lookup = "SELECT id, v FROM s LEFT JOIN t FOR SYSTEM_TIME AS OF pt USING (k)";
  std::map<uint64_t, std::string> table;
  Lines looked_up;
  for (int step = 0; step < 40; ++step) {
    for (uint64_t left = below(4); left > 0; --left) {
      const uint64_t key = below(12);
      const bool deletes = below(4) == 0;
      table[key] = deletes ? "" : std::to_string(step);
      weir.send("t", fmt::format(R"({{"k":{},"v":{},"_op":"{}"}})", key, step, deletes ? "delete" : "insert"));
    }
    const uint64_t key = below(12);
    weir.send("s", fmt::format("{},{}", step, key));
    looked_up.push_back(fmt::format("{},{}", step, table[key]));
    weir.clock().pass(std::chrono::minutes{below(4)});
    weir.query(step == 20 ? "ALTER TABLE t ADD w STRING"
                          : one_of("CHECKPOINT", "SELECT 1",
                                   "CREATE OR REPLACE MATERIALIZED VIEW copy AS SELECT k, v FROM t"));
    if (below(8) == 0) weir.restart();

    Lines rows;
    for (const auto& [k, v] : table) {
      if (!v.empty()) rows.push_back(fmt::format("{},{}", k, v));
    }
    ASSERT_EQ(weir.query("SELECT k, v FROM t ORDER BY k"), rows);
    if (!weir.query("SHOW VIEWS").empty()) {
      ASSERT_EQ(weir.query("SELECT * FROM copy ORDER BY k"), rows);
    }
    const int retained = std::stoi(weir.query("SELECT COUNT(*) FROM s").at(0));
    ASSERT_EQ(weir.query(lookup), Lines(looked_up.end() - retained, looked_up.end()));
  }
  EXPECT_THAT(weir.query("SELECT trimmed_rows > 0 FROM sys.streams WHERE name = 't'"), testing::ElementsAre("true"));
}

TEST_P(NarrowedReads, OfOneKeyGiveWhatAPlannedQueryGives) {
  TestServer server({.is_durable = true, .memory_bytes = memory_bytes});
  server.query(
      "CREATE TABLE t (pair ROW<a INT, b STRING>, name STRING, k SMALLINT, twice AS k * 2, PRIMARY KEY (k, name));"
      "CREATE MATERIALIZED VIEW v AS SELECT COUNT(*) AS twice, name, k, ROW(MIN(pair.a)) AS pair FROM t GROUP BY name, "
      "k");
  const auto some_key = [&] {
    return one_of(std::to_string(below(4)), std::to_string(below(4)), "70000", "1.0", "NULL");
  };
  size_t found = 0;
  for (int step = 0; step < 150; ++step) {
    server.query(below(4) == 0
                     ? fmt::format("DELETE FROM t WHERE k = {}", below(4))
                     : fmt::format("INSERT INTO t VALUES (ROW({}, 'x'), '{}', {})", step, one_of("a", ""), below(4)));
    const std::string start =
        fmt::format("SELECT {} FROM {} r WHERE ",
                    one_of("*", "TWICE, r.pair", "k AS n, name", "k, k", "pair.a", "nothing"), one_of("t", "v"));
    const std::string condition = one_of("k = $1 AND name = $2", "r.name = $2 AND K = " + some_key(),
                                         "name = '' AND k = $1", "k = $1", "k = $1 AND k = 1 AND name = $2");
    const std::string parameters =
        fmt::format(R"(", "params": [{}, {}]}})", one_of(std::to_string(below(4)), R"("1")", "2.5", "null"),
                    one_of(R"("a")", R"("")"));
    const client::Response read =
        server.request("POST", "/v1/sql", fmt::format(R"({{"sql": "{}{}{})", start, condition, parameters));
    const client::Response planned =
        server.request("POST", "/v1/sql", fmt::format(R"({{"sql": "{}{} AND TRUE{})", start, condition, parameters));
    ASSERT_EQ(read.status, planned.status) << start << condition << parameters;
    if (read.status != 200) continue;
    ASSERT_EQ(read.body, planned.body) << start << condition << parameters;
    found += read.body.find(R"("rows":[{)") != std::string::npos ? 1U : 0U;
  }
  EXPECT_GT(found, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeded, NarrowedReads, seeds(12));

}  // namespace
}  // namespace weir::test
