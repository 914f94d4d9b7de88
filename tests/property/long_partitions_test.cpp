// The steps that keep rows in order, over enough rows for trees of several levels, and with changes that are small
// beside them. After each change, the views must have SQLite's answer.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "tests/property/seeds.h"
#include "tests/support/sqlite_file.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

const Lines ordered_queries{
    "SELECT id, RANK() OVER (ORDER BY v), DENSE_RANK() OVER (ORDER BY v) FROM t",
    "SELECT id, ROW_NUMBER() OVER (PARTITION BY id % 2 ORDER BY v DESC, id) FROM t",
    "SELECT id, LAG(w, 7) OVER o, LEAD(w, 30, -1) OVER o FROM t WINDOW o AS (ORDER BY v, id)",
    "SELECT id, SUM(w) OVER (ORDER BY v, id ROWS BETWEEN 20 PRECEDING AND 9 FOLLOWING) FROM t",
    "SELECT id, MIN(w) OVER (ORDER BY v RANGE BETWEEN 12 PRECEDING AND 3 PRECEDING) FROM t",
    "SELECT id, COUNT(w) OVER (ORDER BY v DESC GROUPS BETWEEN 2 FOLLOWING AND 5 FOLLOWING) FROM t",
    "SELECT id, SUM(w) OVER o, MAX(w) OVER o, RANK() OVER o FROM t WINDOW o AS (ORDER BY v)",
    "SELECT id, SUM(w) OVER (ORDER BY v, id ROWS BETWEEN UNBOUNDED PRECEDING AND 11 PRECEDING) FROM t",
    "SELECT id FROM t WHERE v > (SELECT w FROM t ORDER BY id LIMIT 1)",
    "SELECT id, CAST(w <= (SELECT SUM(w) % 200 FROM t WHERE id % 3 = o.v % 3) AS INT) FROM t o",
};

class LongPartitions : public testing::TestWithParam<uint64_t> {
 protected:
  size_t below(size_t count) { return random() % count; }
  std::string value() { return below(30) == 0 ? "NULL" : std::to_string(below(200)); }

  void put_rows(size_t count) {
    std::string rows;
    for (size_t i = 0; i < count; ++i) {
      const size_t id = below(most_rows);
      const std::string v = value();
      rows += fmt::format("{}({}, {}, {})", i == 0 ? "" : ", ", id, v, value());
    }
    weir.query("INSERT INTO t VALUES " + rows);
    sqlite.query("REPLACE INTO t VALUES " + rows);
  }

  void change_both(const std::string& statement) {
    weir.query(statement);
    sqlite.query(statement);
  }

  static constexpr size_t most_rows = 1500;
  std::mt19937_64 random{GetParam()};
  Rig rig{.batch_rows = below(2) == 0 ? 50 : max_batch_rows,
          .is_durable = below(3) == 0,
          .memory_bytes = below(3) == 0 ? 1 : size_t{1} << 30U};
  TestEngine weir{rig};
  SqliteFile sqlite{":memory:"};
};

TEST_P(LongPartitions, EqualSqlitesAfterEachChange) {
  const std::string& query = ordered_queries[GetParam() % ordered_queries.size()];
  SCOPED_TRACE(query);
  change_both("CREATE TABLE t (id BIGINT PRIMARY KEY, v BIGINT, w BIGINT)");
  weir.query("CREATE MATERIALIZED VIEW answer AS " + query);
  put_rows(most_rows);
  for (size_t step = 0; step < 14; ++step) {
    switch (below(6)) {
      case 0:
        change_both(fmt::format("DELETE FROM t WHERE v BETWEEN {0} AND {0} + 25", below(200)));
        break;
      case 1:
        change_both(fmt::format("UPDATE t SET v = v + 1 WHERE id = {}", below(most_rows)));
        break;
      case 2:
        change_both(fmt::format("UPDATE t SET w = {} WHERE id < 3", below(200)));
        break;
      default:
        put_rows(below(4) == 0 ? 100 : 1);
    }
    if (rig.is_durable && below(3) == 0) weir.query("CHECKPOINT");
    if (rig.is_durable && below(6) == 0) weir.restart();
    ASSERT_EQ(sorted(weir.query("SELECT * FROM answer")), sqlite.query(query)) << "after step " << step;
  }
  EXPECT_EQ(sorted(weir.query(query)), sqlite.query(query));
}

INSTANTIATE_TEST_SUITE_P(Seeds, LongPartitions, seeds(30));

}  // namespace
}  // namespace weir::test
