#include <boost/json.hpp>
#include <gmock/gmock.h>

#include "parser/parser.h"
#include "tests/server/refusal.h"
#include "tests/support/test_server.h"

namespace weir::test {
namespace {

namespace json = boost::json;
using testing::ElementsAre;
using testing::HasSubstr;

class Http : public testing::Test {
 protected:
  Http() { server.query("CREATE STREAM s (k STRING, v INT); CREATE STREAM `a b` (v INT) WITH ('on-error' = 'skip')"); }

  TestServer server{{.is_durable = true}};
};

TEST_F(Http, AScriptGivesOneResultAStatement) {
  EXPECT_EQ(server.post("/v1/sql", R"(INSERT INTO s VALUES ('<"\>', 1); SELECT k, v / 0 AS q FROM s)"),
            json::parse(R"({"results":[
      {"columns":[],"key":[],"time":null,"order":[],"rows":[],"notices":[]},
      {"columns":[{"name":"k","type":"STRING"},{"name":"q","type":"INT"}],"key":[],"time":null,"order":[],"rows":[{"k":"<\"\\>","q":null}],
       "notices":["1 value became NULL because of division by zero"]}]})"));
}

TEST_F(Http, AResultTellsItsKeyTimeAndOrder) {
  server.query(
      "CREATE STREAM e (k INT, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts); CREATE TABLE t (id INT PRIMARY KEY, v "
      "INT)");
  const std::map<std::string, std::string> layouts{
      {"SELECT * FROM e", R"([[],"ts",[]])"},
      {"SELECT v, id AS n FROM t", R"([["n"],null,[]])"},
      {"SELECT window_start AS s, window_end AS e FROM e GROUP BY CUMULATE(ts, INTERVAL '1' MINUTE, INTERVAL '1' HOUR)",
       R"([["s","e"],"e",[]])"},
      {"SELECT SUM(v) FROM e GROUP BY k", R"([[],null,[]])"},
      {"SELECT window_start AS w, k, SUM(v) FROM e GROUP BY k, TUMBLE(ts, INTERVAL '1' MINUTE)",
       R"([["w","k"],"w",[]])"},
      {"SELECT k, COUNT(*) AS n FROM e GROUP BY k ORDER BY n DESC NULLS LAST, k NULLS FIRST LIMIT 5",
       R"([["k"],null,[{"column":"n","descending":true,"nulls_first":false},{"column":"k","descending":false,"nulls_first":true}]])"}};
  for (const auto& [sql, layout] : layouts) {
    const json::value result = server.post("/v1/sql", sql).at("results").at(0);
    EXPECT_EQ((json::value{result.at("key"), result.at("time"), result.at("order")}), json::parse(layout)) << sql;
  }
}

TEST_F(Http, AnErrorHasItsCodeAndPlace) {
  const client::Response response = server.request("POST", "/v1/sql", "SELECT 1;\nSELECT kk FROM s");
  EXPECT_THAT(response, IsRefusal(400, "did you mean \"k\""));
  const json::value error = json::parse(response.body).at("error");
  EXPECT_EQ(error.at("code"), "unknown_name");
  EXPECT_EQ(error.at("line"), 2);
  EXPECT_EQ(error.at("column"), 8);
}

TEST_F(Http, ASettingLastsOnlyForItsRequest) {
  const std::string select = "SELECT CAST('2025-01-01T00:00:00Z' AS TIMESTAMP)";
  EXPECT_THAT(server.query("SET 'table.local-time-zone' = 'Asia/Tokyo'; " + select),
              ElementsAre("2025-01-01T09:00:00.000+09:00"));
  EXPECT_THAT(server.query(select), ElementsAre("2025-01-01T00:00:00.000Z"));
}

TEST_F(Http, ALongReplyComesInPartsAndALateErrorBreaksItOff) {
  const std::string select = "SELECT * FROM g;";
  server.query("CREATE STREAM g (v STRING) WITH ('connector' = 'datagen', 'number-of-rows' = '40000')");
  client::HttpConnection connection(server.address());
  for (int round = 0; round < 2; ++round) {
    const client::Response whole = connection.request("POST", "/v1/sql", select + "SELECT 1");
    EXPECT_EQ(whole.headers.at("Transfer-Encoding"), "chunked");
    EXPECT_EQ(json::parse(whole.body).at("results").at(0).at("rows").as_array().size(), 40'000U);
  }
  std::string broken;
  EXPECT_THROW(connection.request("POST", "/v1/sql", select + "SELECT nothing", {},
                                  [&](std::string_view part) { broken += part; }),
               std::system_error);
  EXPECT_EQ(json::parse(broken).at("error").at("code"), "unknown_name");
}

TEST_F(Http, ParametersSetTheZoneAndTheNumbers) {
  EXPECT_EQ(server
                .post("/v1/sql?numbers=string&table.local-time-zone=Asia%2FTokyo",
                      "SELECT TIMESTAMP '2025-01-01 00:00:00' AS t, 9007199254740993 AS n")
                .at("results")
                .at(0)
                .at("rows")
                .at(0),
            json::parse(R"({"t":"2025-01-01T00:00:00.000+09:00","n":"9007199254740993"})"));
  EXPECT_THAT(server.request("POST", "/v1/sql?number=string", "SELECT 1"), IsRefusal(400, "did you mean \"numbers\""));
  EXPECT_THAT(server.request("POST", "/v1/streams/s?first-line=100", "a,1\nb,x"), IsRefusal(400, "line 101"));
}

TEST_F(Http, PagesOfOtherLocalOriginsMayReadReplies) {
  const client::Headers local{{"Origin", "http://localhost:5173"}};
  EXPECT_EQ(server.request("POST", "/v1/sql", "SELECT 1", local).headers.at("Access-Control-Allow-Origin"),
            "http://localhost:5173");
  EXPECT_THAT(server.request("OPTIONS", "/v1/streams/s", "", local).headers.at("Access-Control-Allow-Headers"),
              HasSubstr("Idempotency-Key"));
  EXPECT_FALSE(server.request("OPTIONS", "/v1/sql", "", {{"Origin", "https://site.example"}})
                   .headers.contains("Access-Control-Allow-Origin"));
}

TEST_F(Http, TheConsoleIsServedUnderAStrictPolicy) {
  const client::Response page = server.request("GET", "/");
  EXPECT_THAT(page.body, HasSubstr("<title>Weir</title>"));
  EXPECT_THAT(page.headers.at("Content-Security-Policy"),
              testing::AllOf(HasSubstr("default-src 'none'"), testing::Not(HasSubstr("unsafe"))));
  EXPECT_EQ(server.request("HEAD", "/").headers.at("Content-Length"), std::to_string(page.body.size()));
  EXPECT_THAT(server.request("GET", "/web/../web/main.js"), IsRefusal(404, "no path"));
}

TEST_F(Http, ARequestWithABadRowStoresNothing) {
  EXPECT_THAT(server.request("POST", "/v1/streams/s", "{\"v\":1}\n{\"v\":\"x\"}"),
              IsRefusal(400, "line 2, column 6: \"x\" in the column \"v\""));
  EXPECT_THAT(server.query("SELECT COUNT(*) FROM s"), ElementsAre("0"));
}

TEST_F(Http, SkippedRowsAreReportedAndKept) {
  const json::value reply = server.post("/v1/streams/a%20b", "1\n\xff\n3");
  EXPECT_EQ(reply.at("accepted"), 2);
  EXPECT_EQ(reply.at("rejected"), 1);
  EXPECT_EQ(reply.at("errors").at(0).at("line"), 2);
  server.restart();
  EXPECT_THAT(server.query("SELECT stream, line FROM sys.rejected WHERE raw <> ''"), ElementsAre("a b,2"));
}

TEST_F(Http, TheContentTypeOutranksTheFirstCharacter) {
  EXPECT_EQ(server.request("POST", "/v1/streams/s", "[x],1", {{"Content-Type", "text/csv; charset=utf-8"}}).status,
            200U);
  EXPECT_EQ(
      server.request("POST", "/v1/streams/s", R"({"k":"y"})", {{"Content-Type", "application/x-www-form-urlencoded"}})
          .status,
      200U);
  EXPECT_THAT(server.query("SELECT k FROM s"), ElementsAre("[x]", "y"));
}

TEST_F(Http, WrongRequestsAreRefusedByName) {
  EXPECT_THAT(server.request("POST", "/v1/streams/ss", "1"), IsRefusal(404, "did you mean \"s\""));
  EXPECT_THAT(server.request("POST", "/v1/streams/s?partiton=1", "a,1"), IsRefusal(400, "did you mean \"partition\""));
  EXPECT_THAT(server.request("POST", "/v1/streams/s?partition=%1b", "a,1"), IsRefusal(400, "printable"));
  EXPECT_THAT(server.request("GET", "/v1/sql"), IsRefusal(405, "POST"));
  EXPECT_THAT(server.request("GET", "/v1/ws"), IsRefusal(426, "WebSocket"));
  EXPECT_THAT(server.request("GET", "/nothing"), IsRefusal(404, "/v1/sql"));
  EXPECT_THAT(server.request("POST", "/v1/sql", std::string(Limits{}.sql_bytes + 1, ' ')), IsRefusal(413, "4 MiB"));
  EXPECT_EQ(server.request("GET", "/healthz").status, 200U);
}

TEST_F(Http, OnlyLoopbackHostsAndOriginsAreServed) {
  for (const char* host : {"localhost", "LOCALHOST:7878", "127.0.0.1:1", "[::1]:7878"}) {
    EXPECT_EQ(server.request("GET", "/healthz", "", {{"Host", host}, {"Origin", std::string("http://") + host}}).status,
              200U)
        << host;
  }
  for (const char* host : {"site.example", "localhost.site.example", "127.0.0.1.site.example", "localhost@site.example",
                           "site.example#localhost", "0.0.0.0"}) {
    EXPECT_THAT(server.request("GET", "/healthz", "", {{"Host", host}}), IsRefusal(403, "Host")) << host;
    EXPECT_THAT(server.request("POST", "/v1/sql", "DROP STREAM s", {{"Origin", std::string("https://") + host}}),
                IsRefusal(403, "Origin"))
        << host;
  }
  EXPECT_THAT(
      server.request("GET", "/v1/ws", "", {{"Origin", "null"}, {"Upgrade", "websocket"}, {"Connection", "upgrade"}}),
      IsRefusal(403, "Origin"));
  EXPECT_THAT(server.query("SELECT COUNT(*) FROM s"), ElementsAre("0"));
}

TEST_F(Http, PathsStayInsideTheirFolderAndOutOfTheData) {
  const TempFolder outside;
  outside.write("private.csv", "1\n");
  std::filesystem::create_directory_symlink(outside.path(), server.folder() / "link");
  std::filesystem::create_symlink(outside / "new.db", server.folder() / "dangling.db");
  for (const std::string& path :
       Lines{outside / "private.csv", "link/private.csv", "li*/*.csv", "data/log/CURRENT", "-"}) {
    const std::string script = "CREATE STREAM IF NOT EXISTS f (v INT) WITH ('connector' = 'filesystem', 'path' = '" +
                               path + "'); SELECT * FROM f";
    EXPECT_EQ(server.request("POST", "/v1/sql", "DROP STREAM IF EXISTS f;" + script).status, 403U) << path;
  }
  for (const std::string& path :
       Lines{"../" + outside.path().filename().string() + "/new.db", "link/new.db", "dangling.db", "data/new.db"}) {
    EXPECT_EQ(
        server.request("POST", "/v1/sql", "CREATE SINK k FROM s WITH ('connector' = 'sqlite', 'path' = '" + path + "')")
            .status,
        403U)
        << path;
  }
  EXPECT_FALSE(std::filesystem::exists(outside / "new.db"));
}

TEST(Listening, IsRefusedBeyondLoopback) {
  EXPECT_THAT([] { Server("0.0.0.0:0", {}); }, testing::ThrowsMessage<UserError>(HasSubstr("loopback")));
}

}  // namespace
}  // namespace weir::test
