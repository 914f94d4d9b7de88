#include "parser/parser.h"

#include <gmock/gmock.h>

#include <random>

#include "tests/parser/script_errors.h"
#include "tests/support/packing.h"

namespace weir {
namespace {

using test::repeated;
using testing::HasSubstr;

TEST(Parser, SemicolonsInStringsAndCommentsEndNothing) {
  const std::string script = "SELECT ';' -- ;\n, `a;b` /* ; */ FROM t;; SHOW STREAMS";
  const std::vector<ast::Statement> statements = parse_script(script);
  ASSERT_EQ(statements.size(), 2U);
  EXPECT_EQ(script.substr(statements[1].span.begin), "SHOW STREAMS");
}

TEST(Parser, AnErrorPointsAtItsPlaceInCharacters) {
  EXPECT_THAT(error_in("SELECT 1;\nSELECT 'é' + ) FROM t"),
              HasSubstr("(line 2, column 14)\n  SELECT 'é' + ) FROM t\n               ^"));
}

TEST(Parser, AMisspeltKeywordGetsTheNearestOne) {
  EXPECT_THAT(error_in("CRAETE STREAM s (a INT)"), HasSubstr("CREATE"));
}

TEST(Parser, NestingPastTheLimitIsRefusedInEveryForm) {
  constexpr size_t depth = 100'000;
  for (const std::string& script :
       {"SELECT " + repeated("(", depth) + "1" + repeated(")", depth), "SELECT 1" + repeated("+1", depth),
        "SELECT " + repeated("NOT ", depth) + "TRUE", "SELECT " + repeated("- ", depth) + "1",
        repeated("SELECT * FROM (", depth), "CREATE STREAM s (a " + repeated("ROW<a ", depth)}) {
    EXPECT_THAT(error_in(script), HasSubstr("200")) << script.substr(0, 40);
  }
}

TEST(Parser, LongListsAreNotNesting) {
  EXPECT_EQ(error_in("SELECT 1 IN (0" + repeated(", 1", 5000) + ")" + repeated(" OR FALSE", 5000)), "no error");
}

// Under ASan, this also checks that the half-built node is destroyed properly.
TEST(Parser, AnUnknownTypeAfterOtherPartsIsRefused) {
  for (const char* script :
       {"SELECT JSON_VALUE('1', '$' RETURNING NOTYPE)", "CREATE FUNCTION f(x INT) RETURNS NOTYPE RETURN x"})
    EXPECT_THAT(error_in(script), HasSubstr("no type \"NOTYPE\"")) << script;
}

TEST(Parser, TextPastTheLimitIsRefused) {
  EXPECT_THAT(error_in(std::string(Limits{}.sql_bytes + 1, ' ')), HasSubstr("4 MiB"));
}

TEST(Parser, ScriptsThatMeanSomethingElseDoNotSayTheSame) {
  EXPECT_FALSE(say_the_same("SELECT CAST('a' AS CHAR(3))", "SELECT CAST('a' AS CHAR VARYING(3))"));
  EXPECT_FALSE(say_the_same("SELECT $$a b$$", "SELECT $$A b$$"));
  EXPECT_FALSE(say_the_same("SELECT j.Key FROM t", "SELECT j.key FROM t"));
  EXPECT_FALSE(say_the_same("SELECT j[1].Key FROM t", "SELECT j[1].key FROM t"));
  EXPECT_FALSE(say_the_same("SELECT E FROM t", "SELECT e FROM t", {"e"}));
  EXPECT_TRUE(say_the_same("SELECT E, T.A, X.B FROM T, U X", "select e, t.a, x.b from t, u as x"));
}

TEST(Parser, DamagedScriptsGetErrorsWithAPlace) {
  const std::string script =
      "CREATE STREAM s (a ROW<b INT>, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND) WITH ('k' = 'v');"
      "SELECT CASE WHEN a.b IN (1, 2) THEN 'x' END, COUNT(*) FILTER (WHERE TRUE) FROM TABLE(HOP(TABLE s, "
      "DESCRIPTOR(ts), "
      "INTERVAL '1' SECOND, INTERVAL '2' SECOND)) GROUP BY 1 EMIT CHANGES ORDER BY 2 DESC LIMIT 3";
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string damaged = script;
    damaged.replace(random() % script.size(), random() % 8, script.substr(random() % script.size(), random() % 4));
    ASSERT_THAT(error_in(damaged), testing::AnyOf("no error", HasSubstr("(line 1, column "))) << damaged;
  }
}

}  // namespace
}  // namespace weir
