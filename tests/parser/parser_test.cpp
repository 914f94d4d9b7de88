#include "parser/parser.h"

#include <gmock/gmock.h>

#include <random>

#include "parser/secrets.h"

namespace weir {
namespace {

using testing::HasSubstr;

std::string error_in(const std::string& script) {
  try {
    parse_script(script, Limits{});
    return "no error";
  } catch (UserError& error) {
    error.locate(script);
    return error.describe();
  }
}

std::string repeated(const std::string& text, size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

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

TEST(Parser, TextPastTheLimitIsRefused) {
  EXPECT_THAT(error_in(std::string(Limits{}.sql_bytes + 1, ' ')), HasSubstr("4 MiB"));
}

TEST(Parser, SecretsAreMaskedInOptionsAlone) {
  EXPECT_EQ(without_secrets("CREATE SINK k AS SELECT 'password' WITH ('sasl.Password' = 'it''s', 'path' = 'a.db', "
                            "'url' = 'http://me:p@ss@db.example/x?key=1')"),
            "CREATE SINK k AS SELECT 'password' WITH ('sasl.Password' = '***', 'path' = 'a.db', "
            "'url' = 'http://me:***@db.example/x?***')");
}

TEST(Parser, ASecretIsFoundAfterAStringWithEscapes) {
  EXPECT_THAT(without_secrets(R"(CREATE SINK k AS SELECT E'\'' WHERE a LIKE'\' WITH ('password' = 'hidden'))"),
              testing::Not(testing::HasSubstr("hidden")));
}

TEST(Parser, ASecretIsFoundAfterAStringBetweenDollarSigns) {
  EXPECT_THAT(without_secrets("CREATE SINK k AS SELECT $q$it's$q$ WITH ('password' = 'hidden')"),
              testing::Not(HasSubstr("hidden")));
}

TEST(Parser, ScriptsThatMeanSomethingElseDoNotSayTheSame) {
  EXPECT_FALSE(say_the_same("SELECT CAST('a' AS CHAR(3))", "SELECT CAST('a' AS CHAR VARYING(3))"));
  EXPECT_FALSE(say_the_same("SELECT $$a b$$", "SELECT $$A b$$"));
  EXPECT_FALSE(say_the_same("SELECT j.Key FROM t", "SELECT j.key FROM t"));
  EXPECT_FALSE(say_the_same("SELECT j[1].Key FROM t", "SELECT j[1].key FROM t"));
  EXPECT_FALSE(say_the_same("SELECT E FROM t", "SELECT e FROM t", {"e"}));
  EXPECT_TRUE(say_the_same("SELECT E, T.A, X.B FROM T, U X", "select e, t.a, x.b from t, u as x"));
}

TEST(Parser, AUserNameIsNoSecretUnlessItCouldBeAToken) {
  EXPECT_FALSE(has_secrets("'url' = 'postgresql://a_user_with_a_long_name@db:5432/shop?sslmode=require'"));
  EXPECT_FALSE(has_secrets("'url' = 'http://default@db:8123'"));
  EXPECT_EQ(without_secrets("'url' = 'https://01234567890123456789@h'"), "'url' = 'https://***@h'");
  EXPECT_EQ(without_secrets("'url' = 'postgresql://db/shop?password=p'"), "'url' = 'postgresql://db/shop?***'");
  EXPECT_EQ(without_secrets("'url' = 'postgresql://db/shop?user=a@b&password=p'"), "'url' = 'postgresql://***'");
}

TEST(Parser, ASecretThatIsOnlyNamedStaysAndOneThatIsSpeltOutIsInNoError) {
  const std::string named =
      "WITH ('password' = '${A}', 'headers.X' = 'Bearer ${B}', 'url' = 'http://me:${C}@h/x?key=${D}')";
  EXPECT_EQ(without_secrets(named), named);
  EXPECT_EQ(without_secrets("'headers.Cookie' = 'a=1; b=${B}', 'url' = 'https://h/hook/01234567890123456789'"),
            "'headers.Cookie' = '***', 'url' = 'https://h/hook/***'");
  EXPECT_EQ(without_secrets("'url' = 'http://h?a=1&b=${B}' -- 'token' = 'x'"),
            "'url' = 'http://h?***' -- 'token' = 'x'");
  EXPECT_THAT(error_in("CREATE SINK k FROM v WITH ('password' = 'hunter2' 'a' = 'b')"),
              HasSubstr("'password' = '*******' 'a'"));
}

TEST(Parser, AnErrorShowsNoSecretHoweverItWasMistyped) {
  for (const char* options :
       {"'password' 'hunter2'", "'password' = 'a' 'token' 'hunter2'", R"('password' = "hunter2")",
        "'password' = hunter2", R"("password" = 'hunter2')", "password = 'hunter2'", "'password': 'hunter2'",
        "'password' => 'hunter2'", "'path' = 'a, 'password' = 'hunter2'", "'password' = 'it'hunter2'",
        "'password' = 'hunter2", "'pasword' = 'hunter2' x", "'a' 'password' = 'hunter2'",
        "'password' = 'hunter2 ${REST}' x", "x /* 'password' = 'hunter2' */", "'url' 'redis://me:hunter2@h'",
        R"('url' = "https://h/?key=hunter2")", "url = redis://:hunter2@h"}) {
    const std::string error = error_in(std::string("CREATE SINK k FROM v WITH (") + options + ')');
    EXPECT_THAT(error, testing::AllOf(HasSubstr("(line 1, column"), testing::Not(HasSubstr("hunter2")))) << options;
  }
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
