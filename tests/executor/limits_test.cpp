// Each limit at its default: reached, and passed by one.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "executor/result/change_queue.h"
#include "tests/support/packing.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr size_t mebibyte = size_t{1} << 20U;

auto names(const std::string& limit, const std::string& flag) { return AllOf(HasSubstr(limit), HasSubstr(flag)); }

std::string nested(const std::string& open, const std::string& middle, const std::string& close, size_t depth) {
  return repeated(open, depth) + middle + repeated(close, depth);
}

class AtTheLimit : public testing::Test {
 protected:
  AtTheLimit() { weir.query("CREATE STREAM s (v STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)"); }

  TestEngine weir{{.is_durable = true}};
};

TEST_F(AtTheLimit, OfSqlText) {
  const std::string sql = "SELECT 1" + std::string(4 * mebibyte - 8, ' ');
  EXPECT_THAT(weir.query(sql), ElementsAre("1"));
  EXPECT_THAT(weir.error_of(sql + ' '), names("4 MiB", "--max-sql-size"));
}

TEST(SubscriberQueue, HoldsItsLimitBehindTheOldestChange) {
  const size_t limit = Limits{}.subscriber_queue_bytes;
  ChangeQueue queue(limit, [] {});
  queue.restart({});
  queue.take();
  const auto changes = std::make_shared<const ChangeSet>();
  for (const size_t bytes : {2 * limit, limit - 1, size_t{1}}) queue.push(changes, bytes);
  EXPECT_TRUE(queue.is_following());
  queue.push(changes, 1);
  EXPECT_FALSE(queue.is_following());
}

TEST_F(AtTheLimit, OfSqlNesting) {
  const std::vector<std::array<std::string, 3>> kinds{{"(", "1", ")"},
                                                      {"COALESCE(", "1", ", 2)"},
                                                      {"CASE WHEN TRUE THEN ", "1", " END"},
                                                      {"* FROM (SELECT ", "1", ")"}};
  for (const auto& [open, middle, close] : kinds) {
    EXPECT_THAT(weir.query("SELECT " + nested(open, middle, close, 198)), ElementsAre("1")) << open;
    for (const size_t depth : {201U, 50'000U})
      EXPECT_THAT(weir.error_of("SELECT " + nested(open, middle, close, depth)), names("200", "--max-sql-nesting"))
          << open;
  }
}

TEST_F(AtTheLimit, OfNestedSubqueries) {
  weir.query("CREATE TABLE t (x INT); INSERT INTO t VALUES (1)");
  for (const std::string open :
       {"(SELECT ", "(SELECT x FROM t WHERE x IN ", "(SELECT x FROM t WHERE t.x = o.x + 0 * "}) {
    EXPECT_THAT(weir.query("SELECT " + nested(open, "(1)", ")", 8) + " FROM t o"), ElementsAre("1")) << open;
    EXPECT_THAT(weir.error_of("SELECT " + nested(open, "(1)", ")", 50'000)), names("200", "--max-sql-nesting")) << open;
  }
}

TEST_F(AtTheLimit, OfStepsOnTopOfEachOther) {
  weir.query("CREATE TABLE t (x INT)");
  std::string subqueries = "SELECT 1";
  for (int i = 0; i < 1100; ++i) subqueries += fmt::format(", (SELECT MAX(x + {}) FROM t)", i);
  const std::string correlated = nested("(SELECT x FROM t WHERE t.x = o.x + 0 * ", "1", ")", 30);
  for (const std::string& query : {subqueries, "SELECT " + correlated + " FROM t o"})
    EXPECT_THAT(weir.error_of(query), testing::HasSubstr("over 1000 steps"));
}

TEST_F(AtTheLimit, LongListsAndChainsAreNotNesting) {
  EXPECT_THAT(weir.query("SELECT 7 IN (" + repeated("1, ", 20'000) + "7), FALSE" + repeated(" OR 1 = 2", 5000)),
              ElementsAre("true,false"));
}

TEST_F(AtTheLimit, OfJsonNesting) {
  const auto send = [&](const char* key, size_t depth) {
    return weir.send("s", fmt::format(R"({{"ts":"2025-01-01","{}":{}}})", key, nested("[", "", "]", depth - 1)))
        .accepted;
  };
  for (const char* key : {"v", "unknown"}) {
    EXPECT_EQ(send(key, 128), 1U);
    EXPECT_THAT([&] { send(key, 129); }, ThrowsMessage<UserError>(names("128", "--max-json-nesting")));
    EXPECT_THAT([&] { send(key, 1'000'000); }, ThrowsMessage<UserError>(names("128", "--max-json-nesting")));
  }
}

TEST_F(AtTheLimit, OfARow) {
  const std::vector<std::pair<std::string, std::string>> forms{{R"({"v":")", R"(","ts":"2025-01-01"})"},
                                                               {"", ",2025-01-01"}};
  for (const auto& form : forms) {
    const auto row = [&](size_t size) {
      return form.first + std::string(size - form.first.size() - form.second.size(), 'x') + form.second + '\n';
    };
    EXPECT_EQ(weir.send("s", row(40) + row(4 * mebibyte)).accepted, 2U);
    EXPECT_THAT([&] { weir.send("s", row(40) + row(4 * mebibyte + 1)); },
                ThrowsMessage<UserError>(AllOf(names("4 MiB", "--max-row-size"), HasSubstr("line 2"))));
  }
}

TEST_F(AtTheLimit, OfAnUnpackedBody) {
  const std::string line = std::string(mebibyte - 1, ' ') + '\n';
  const std::string first = R"({"ts":"2025-01-01"})";
  const std::string most = gzip(first + line.substr(first.size())) + gzip(line, 255);
  EXPECT_EQ(weir.send("s", most).accepted, 1U);
  EXPECT_THAT([&] { weir.send("s", most + gzip("\n")); },
              ThrowsMessage<UserError>(names("256 MiB", "--max-body-size")));
}

TEST_F(AtTheLimit, OfWindowsARow) {
  // A cumulative span starts at the epoch, so a row there is in all of its windows.
  weir.query("INSERT INTO s VALUES ('a', '1970-01-01')");
  const auto count_windows = [](const char* window, int size) {
    return fmt::format(
        "SELECT COUNT(*) FROM (SELECT COUNT(*) FROM s GROUP BY {}(ts, INTERVAL '1' SECOND, INTERVAL '{}' SECOND))",
        window, size);
  };
  for (const char* window : {"HOP", "CUMULATE"}) {
    EXPECT_THAT(weir.query(count_windows(window, 100'000)), ElementsAre("100000")) << window;
    EXPECT_THAT(weir.error_of(count_windows(window, 100'001)), HasSubstr("--max-windows-per-row"));
  }
}

TEST_F(AtTheLimit, WhatWasCreatedOutlastsLowerFlags) {
  weir.query("CREATE MATERIALIZED VIEW v AS SELECT " + nested("(", "COUNT(*)", ")", 50) +
             " AS n FROM s GROUP BY HOP(ts, INTERVAL '1' SECOND, INTERVAL '3' SECOND) EMIT CHANGES");
  weir.rig().limits = {.sql_bytes = 100, .sql_nesting = 10, .windows_per_row = 2};
  weir.restart();
  weir.query("INSERT INTO s VALUES ('a', '2025-01-01')");
  EXPECT_THAT(weir.query("SELECT SUM(n) FROM v"), ElementsAre("3"));
  EXPECT_THAT(weir.error_of("SELECT " + nested("(", "1", ")", 11)), names("10", "--max-sql-nesting"));
}

}  // namespace
}  // namespace weir::test
