#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "executor/operator/sorted_runs.h"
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

TEST(SpilledSorting, MergesManyRunsAndKeepsTiesInOrder) {
  SortedRuns runs(std::make_shared<ScratchFile>(std::filesystem::temp_directory_path()));
  std::multimap<std::string, std::string> all;
  std::mt19937 random(1);
  for (int run = 0; run < 200; ++run) {
    std::multimap<std::string, std::string> rows;
    for (size_t count = random() % 100; count > 0; --count)
      rows.emplace(std::to_string(random() % 500), std::to_string(random()) + std::string(random() % 900, ' '));
    all.insert(rows.begin(), rows.end());
    const auto fill = [&rows](const SortedRuns::Visitor& write) {
      for (const auto& [key, values] : rows) write(key, values);
    };
    runs.add(fill, [] {});
  }
  std::vector<std::pair<const std::string, std::string>> merged;
  runs.read([&](std::string_view key, std::string_view values) {
    merged.emplace_back(key, values);
    return true;
  });
  EXPECT_TRUE(std::ranges::equal(merged, all));
}

/// Five rows for each key, which lie far apart. Their times go up by a second a row.
std::string scattered_rows(int first, int count) {
  std::string rows;
  for (int row = first; row < first + count; ++row) rows += fmt::format("{},{},{}\n", row * 7 % 4000, row, row);
  return rows;
}

constexpr const char* scattered_stream =
    "CREATE STREAM s (k INT, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's'";

class BeyondMemory : public testing::TestWithParam<const char*> {
 protected:
  TestEngine roomy;
  TestEngine tight{{.is_durable = true, .memory_bytes = size_t{128} << 10U}};
};

TEST_P(BeyondMemory, ASelectGivesWhatItGivesInMemory) {
  // Each file is an epoch.
  for (TestEngine* weir : {&roomy, &tight}) {
    for (int file = 0; file < 10; ++file)
      weir->folder().write(fmt::format("in/{}", file), scattered_rows(2000 * file, 2000));
    weir->query(fmt::format("{}, 'connector' = 'filesystem', 'path' = 'in')", scattered_stream));
  }
  const Lines expected = sorted(roomy.query(GetParam()));
  EXPECT_GE(expected.size(), 4000U);
  EXPECT_TRUE(sorted(tight.query(GetParam())) == expected);
}

TEST_P(BeyondMemory, AViewGivesWhatItGivesInMemoryThroughRestarts) {
  for (TestEngine* weir : {&roomy, &tight}) {
    weir->query(fmt::format("{}); CREATE MATERIALIZED VIEW v AS {}", scattered_stream, GetParam()));
    for (int request = 0; request < 10; ++request) {
      weir->send("s", scattered_rows(2000 * request, 2000));
      if (request % 3 == 1) weir->query("CHECKPOINT");
      if (weir == &tight && request % 4 == 2) weir->restart();
    }
    weir->query("ADVANCE WATERMARK ON s TO TIMESTAMP '1970-01-05 00:00:00'");
  }
  const Lines expected = sorted(roomy.query("SELECT * FROM v"));
  EXPECT_GE(expected.size(), 4000U);
  EXPECT_TRUE(sorted(tight.query("SELECT * FROM v")) == expected);
}

INSTANTIATE_TEST_SUITE_P(
    Queries, BeyondMemory,
    testing::Values("SELECT k, window_end, COUNT(*), SUM(v), MAX(CAST(v AS STRING)) FROM s GROUP BY k, TUMBLE(ts, "
                    "INTERVAL '3' HOUR)",
                    "SELECT k, window_end, SUM(v) FROM s GROUP BY k, HOP(ts, INTERVAL '1' HOUR, INTERVAL '4' HOUR)",
                    "SELECT k, window_end, COUNT(DISTINCT v % 3) FROM s GROUP BY k, TUMBLE(ts, INTERVAL '3' HOUR)",
                    "SELECT v % 4001 + v % 2 AS key, window_end, SUM(v) FROM s GROUP BY v % 4001 + v % 2, SESSION(ts, "
                    "INTERVAL '4001' SECOND)",
                    "SELECT a.v, b.v AS w FROM s a LEFT JOIN s b ON a.k = b.k AND b.ts BETWEEN a.ts + INTERVAL '1' "
                    "SECOND AND a.ts + INTERVAL '70' MINUTE",
                    "SELECT k, v FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v % 7, v) AS place FROM s) "
                    "WHERE place <= 2"));

}  // namespace
}  // namespace weir::test
