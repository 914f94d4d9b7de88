// Random queries over rows that come out of order. If none is late, Weir must end with SQLite's batch answer; and
// otherwise with one answer, however it is asked.
#include <boost/json.hpp>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>

#include "tests/property/random_queries.h"
#include "tests/property/seeds.h"
#include "tests/support/sqlite_file.h"
#include "tests/support/test_server.h"

namespace weir::test {
namespace {

Lines folded(const Lines& changes) {
  std::map<std::string, std::string> table;
  for (const std::string& text : changes) {
    const boost::json::value change = boost::json::parse(text);
    const std::string key = boost::json::serialize(change.at("key"));
    EXPECT_EQ(table.erase(key), change.at("op") == "insert" ? 0U : 1U) << text;
    if (change.at("op") != "delete") table[key] = line_of(change.at("row"));
  }
  Lines rows;
  for (const auto& [key, line] : table) rows.push_back(line);
  return sorted(rows);
}

class BatchAnswers : public testing::TestWithParam<uint64_t> {
 protected:
  BatchAnswers() {
    for (const char* name : {"a", "b"}) {
      weir.query(
          fmt::format("CREATE STREAM {} (k BIGINT, s STRING, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - "
                      "INTERVAL '3' SECOND)",
                      name));
      sqlite.query(fmt::format("CREATE TABLE {} (k, s, v, ts)", name));
    }
    weir.query("CREATE TABLE t (id BIGINT PRIMARY KEY, k BIGINT, s STRING, v BIGINT)");
    sqlite.query("CREATE TABLE t (id PRIMARY KEY, k, s, v)");
  }

  size_t below(size_t count) { return random() % count; }
  std::string or_null(const std::string& value) { return below(10) == 0 ? "NULL" : value; }

  std::string values() {
    const std::string k = or_null(std::to_string(below(4)));
    const std::string s = or_null(fmt::format("'{:c}'", static_cast<char>('x' + below(3))));
    return fmt::format("{}, {}, {}", k, s, or_null(std::to_string(below(9))));
  }

  void change_table() {
    const size_t id = below(8);
    if (below(6) == 0) {
      const std::string change = below(3) == 0
                                     ? fmt::format("DELETE FROM t WHERE v = {}", id)
                                     : fmt::format("UPDATE t SET k = v % 4, v = (v + 1) % 9 WHERE id >= {}", id);
      weir.query(change);
      sqlite.query(change);
      return;
    }
    if (below(4) == 0) {
      weir.send("t", fmt::format(R"({{"id": {}, "_op": "delete"}})", id));
      sqlite.query(fmt::format("DELETE FROM t WHERE id = {}", id));
      return;
    }
    const std::string row = fmt::format("INTO t VALUES ({}, {})", id, values());
    weir.query("INSERT " + row);
    sqlite.query("REPLACE " + row);
  }

  /// Times are on a grid, so that they often lie on a bound.
  void add_rows(const std::string& stream) {
    std::string rows;
    Instant& latest = latest_times[stream];
    for (size_t left = 1 + below(4); left > 0; --left) {
      latest += std::chrono::milliseconds{500 * (1 + below(below(8) == 0 ? 30 : 4))};
      const int64_t time = 1'700'000'000'000 + micros_of(latest) / 1000 - 500 * static_cast<int64_t>(below(disorder));
      if (!times.emplace(stream, time).second) continue;
      const std::string row = values();
      rows += fmt::format("{}({}, TO_TIMESTAMP_LTZ({}, 3))", rows.empty() ? "" : ", ", row, time);
      sqlite.query(fmt::format("INSERT INTO {} VALUES ({}, {})", stream, row, time));
    }
    if (!rows.empty()) weir.query(fmt::format("INSERT INTO {} VALUES {}", stream, rows));
  }

  /// Makes the view `answer`, before the rows or among them.
  void feed(const RandomQueries& queries, const Sql& query) {
    constexpr size_t steps = 24;
    const size_t creation = below(2) * below(steps);
    for (size_t step = 0; step < steps; ++step) {
      for (const std::string& view : step == creation ? queries.views() : Lines{}) weir.query(view);
      if (step == creation) weir.query("CREATE MATERIALIZED VIEW answer AS " + query.weir);
      below(4) == 0 ? change_table() : add_rows(below(2) == 0 ? "a" : "b");
      if (rig.is_durable && below(6) == 0) weir.query("CHECKPOINT");
      if (rig.is_durable && below(12) == 0) weir.restart();
    }
  }

  void close_all_windows() {
    for (const char* name : {"a", "b"})
      weir.query(fmt::format("ADVANCE WATERMARK ON {} TO TIMESTAMP '2024-01-01 00:00:00'", name));
  }

  void expect_answer_of_sqlite(const RandomQueries& queries, const Sql& query) {
    SCOPED_TRACE(fmt::format("{};\n{};\n-- {}", fmt::join(queries.views(), ";\n"), query.weir, query.sqlite));
    feed(queries, query);
    const Lines expected = sqlite.query(query.sqlite);
    // The end of a one-off query closes its own windows, but not those of the views that it reads.
    if (queries.views().empty()) {
      EXPECT_EQ(sorted(weir.query(query.weir)), expected) << "as a SELECT";
      const Answer changes = weir.run(query.weir, true);
      EXPECT_FALSE(changes.error) << changes.error.value().describe();
      EXPECT_EQ(folded(changes.rows), expected) << "as a changelog";
    }
    close_all_windows();
    EXPECT_EQ(sorted(weir.query("SELECT * FROM answer")), expected) << "as a view";
    EXPECT_EQ(sorted(weir.query(query.weir)), expected) << "as a later SELECT";
  }

  std::mt19937_64 random{~GetParam()};
  /// In steps of the grid. The watermarks are six behind.
  size_t disorder = 6;
  Rig rig{.threads = 1 + below(3),
          .batch_rows = below(2) == 0 ? 1 + below(5) : max_batch_rows,
          .is_durable = below(6) == 0,
          .memory_bytes = below(6) == 0 ? 1 : size_t{1} << 30U};
  TestEngine weir{rig};
  SqliteFile sqlite{":memory:"};
  std::map<std::string, Instant> latest_times;
  std::set<std::pair<std::string, int64_t>> times;
};

TEST_P(BatchAnswers, EqualSqlites) {
  RandomQueries queries(GetParam());
  const Sql query = queries.query();
  expect_answer_of_sqlite(queries, query);
}

TEST_P(BatchAnswers, EqualSqlitesForNestedQueries) {
  RandomQueries queries(GetParam());
  const Sql query = queries.nested_query();
  expect_answer_of_sqlite(queries, query);
}

TEST_P(BatchAnswers, AgreeAboutLateRows) {
  RandomQueries queries(GetParam() + 1'000'000);
  const Sql query = queries.query();
  SCOPED_TRACE(fmt::format("{};\n{}", fmt::join(queries.views(), ";\n"), query.weir));
  disorder = 40;
  feed(queries, query);
  const Lines selected = sorted(weir.query(query.weir));
  weir.query("CREATE MATERIALIZED VIEW later AS " + query.weir);
  close_all_windows();
  const Lines rows = sorted(weir.query("SELECT * FROM answer"));
  EXPECT_EQ(sorted(weir.query("SELECT * FROM later")), rows);
  // To a SELECT, a view is a table, none of whose rows is late.
  if (queries.views().empty()) {
    EXPECT_EQ(selected, rows);
  }
  const Lines late_rows = weir.query("SELECT late_rows FROM sys.views WHERE name IN ('answer', 'later')");
  EXPECT_EQ(late_rows.at(0), late_rows.at(1));
}

INSTANTIATE_TEST_SUITE_P(Seeds, BatchAnswers, seeds(300));

}  // namespace
}  // namespace weir::test
