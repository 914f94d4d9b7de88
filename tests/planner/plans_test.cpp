#include <gmock/gmock.h>

#include "parser/value/text.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Plans : public testing::Test {
 protected:
  Plans() { weir.query("CREATE STREAM s (k STRING, v INT, unread STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)"); }

  std::string plan_of(const std::string& query) { return joined(weir.query("EXPLAIN " + query), "\n"); }

  TestEngine weir{{.threads = 3}};
};

TEST_F(Plans, NameOperatorsKeysParallelismAndState) {
  const std::string plan =
      plan_of("SELECT k, SUM(v) FROM s GROUP BY HOP(ts, INTERVAL '1' MINUTE, INTERVAL '5' MINUTE), k");
  EXPECT_THAT(plan, HasSubstr("PaneAggregate [SUM(v)]"));
  EXPECT_THAT(plan, HasSubstr("Exchange keys=[k] parallelism=3"));
  EXPECT_THAT(plan, HasSubstr("freed by the watermark"));
}

TEST_F(Plans, ScanOnlyTheColumnsThatAreRead) {
  EXPECT_THAT(plan_of("SELECT k FROM (SELECT * FROM s WHERE v > 0)"), HasSubstr("Scan stream s columns=[k, v]"));
}

TEST_F(Plans, RepeatRowsForEachWindowOnlyWhereTheBoundsAreRead) {
  const std::string from =
      " FROM HOP(TABLE s, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '5' MINUTE) GROUP BY window_start, window_end";
  EXPECT_THAT(plan_of("SELECT MAX(ts)" + from), Not(HasSubstr("AssignWindows")));
  EXPECT_THAT(plan_of("SELECT COUNT(*) FILTER (WHERE ts = window_start)" + from), HasSubstr("AssignWindows"));
}

TEST_F(Plans, KnowWhereRowsCanBeRetracted) {
  weir.query(
      "CREATE MATERIALIZED VIEW closed AS SELECT COUNT(*) AS n FROM s GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);"
      "CREATE MATERIALIZED VIEW corrected AS SELECT COUNT(*) AS n FROM s GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE) "
      "ALLOWED LATENESS INTERVAL '1' HOUR;"
      "CREATE MATERIALIZED VIEW above AS SELECT MAX(n) FROM corrected");
  EXPECT_THAT(plan_of("closed"), HasSubstr("input: append-only; output: append-only"));
  EXPECT_THAT(plan_of("corrected"), HasSubstr("input: append-only; output: retracts"));
  EXPECT_THAT(plan_of("above"), HasSubstr("input: retracts"));
}

}  // namespace
}  // namespace weir::test
