#include "tests/server/refusal.h"
#include "tests/support/eventually.h"
#include "tests/support/test_server.h"

namespace weir::test {
namespace {

namespace json = boost::json;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

class WithTokens : public testing::Test {
 protected:
  WithTokens() {
    server.folder().write("private.csv", "n\n1\n");
    EXPECT_EQ(sql("owner", "CREATE STREAM s (n INT); CREATE MATERIALIZED VIEW v AS SELECT COUNT(*) AS n FROM s").status,
              200U);
  }

  client::Response as(const std::string& token, const std::string& method, const std::string& target,
                      const std::string& body = {}) const {
    return server.request(method, target, body, {{"Authorization", "Bearer " + token}});
  }
  client::Response sql(const std::string& token, const std::string& script) const {
    return as(token, "POST", "/v1/sql", script);
  }

  /// The error's code, or else the type, of the first reply to `message` on a new socket.
  std::string reply_to(const std::string& token, const std::string& message) const {
    client::WebSocketConnection socket(server.address());
    if (!token.empty()) socket.send(json::serialize(json::object{{"type", "auth"}, {"token", token}}));
    socket.send(message);
    const json::value reply = json::parse(socket.receive(patience).value());
    return std::string((reply.at("type") == "error" ? reply.at("error").at("code") : reply.at("type")).as_string());
  }

  TestServer server{{}, {.tokens = {"owner", "reader", "sender"}, .origins = {"https://Dash.example:443/"}}};
};

TEST_F(WithTokens, EachRouteLetsInItsRoles) {
  const Lines tokens{"owner", "reader", "sender", "", "owne", "ownerr", "OWNER", "ownerowner"};
  const std::vector<std::tuple<std::string, std::string, std::string, std::array<unsigned, 4>>> routes{
      {"POST", "/v1/sql", "SELECT * FROM v", {200, 200, 403, 401}},
      {"POST", "/v1/streams/s", "1", {200, 403, 200, 401}},
      {"POST", "/v1/streams/none", "1", {404, 403, 404, 401}},
      {"GET", "/v1/streams/s", "", {200, 200, 200, 401}},
      {"POST", "/v1/describe", "n\n1", {200, 403, 403, 401}},
      {"GET", "/metrics", "", {200, 200, 403, 401}},
      {"GET", "/healthz", "", {200, 200, 200, 200}},
      {"GET", "/", "", {200, 200, 200, 200}}};
  for (const auto& [method, target, body, statuses] : routes) {
    for (size_t i = 0; i < tokens.size(); ++i)
      EXPECT_EQ(as(tokens[i], method, target, body).status, statuses.at(std::min<size_t>(i, 3)))
          << target << " as " << tokens[i];
  }
  EXPECT_THAT(server.request("POST", "/v1/sql", "SELECT 1"), IsRefusal(401, "WEIR_TOKEN"));
  EXPECT_THAT(sql("guess", "SELECT 1").body, Not(HasSubstr("guess")));
}

TEST_F(WithTokens, AReaderChangesNothingAndReadsNoFile) {
  for (const char* script :
       {"INSERT INTO s VALUES (1)", "SELECT 1; DROP VIEW v", "CREATE STREAM t (n INT)", "CREATE VIEW w AS SELECT 1",
        "ALTER STREAM s ADD m INT", "CHECKPOINT", "CREATE SAVEPOINT 'saved'",
        "ADVANCE WATERMARK ON s TO TIMESTAMP '2025-01-01'",
        "CREATE SINK k FROM v WITH ('connector' = 'sqlite', 'path' = 'k.db')", "SELECT * FROM 'private.csv'",
        "DESCRIBE 'private.csv'", "DESCRIBE 'missing.csv'", "EXPLAIN SELECT * FROM 'private.csv'",
        "WITH f AS (SELECT * FROM 'private.csv') SELECT * FROM (SELECT * FROM f)"})
    EXPECT_THAT(sql("reader", script), IsRefusal(403, "read token")) << script;
  EXPECT_EQ(reply_to("reader", R"({"type":"subscribe","id":"a","sql":"SELECT * FROM 'private.csv'"})"), "forbidden");
  EXPECT_EQ(
      sql("reader", "SET 'table.local-time-zone' = 'UTC'; SHOW VIEWS; SHOW CREATE v; DESCRIBE s; EXPLAIN v").status,
      200U);
  EXPECT_THAT(sql("reader", "SELECT * FROM v").body, HasSubstr(R"("rows":[{"n":0}])"));
}

TEST_F(WithTokens, ASocketHasTheRoleOfItsFirstMessage) {
  const std::string subscribe = R"({"type":"subscribe","id":"a","view":"v"})";
  const std::string ingest = R"({"type":"ingest","id":"a","stream":"s","rows":[{"n":1}]})";
  EXPECT_EQ(reply_to("owner", subscribe), "subscribed");
  EXPECT_EQ(reply_to("reader", subscribe), "subscribed");
  EXPECT_EQ(reply_to("sender", subscribe), "forbidden");
  EXPECT_EQ(reply_to("reader", ingest), "forbidden");
  EXPECT_EQ(reply_to("sender", ingest), "ack");
  EXPECT_EQ(reply_to("", ingest), "unauthorized");
  EXPECT_EQ(reply_to("wrong", ingest), "unauthorized");
  EXPECT_THAT(sql("owner", "SELECT * FROM v").body, HasSubstr(R"("rows":[{"n":1}])"));
}

TEST_F(WithTokens, ASocketGetsOneGuess) {
  client::WebSocketConnection socket(server.address());
  socket.send(R"({"type":"auth","token":"wrong"})");
  EXPECT_THAT(socket.receive(patience).value(), HasSubstr("unauthorized"));
  EXPECT_THROW(socket.receive(patience), std::system_error);
}

TEST_F(WithTokens, AnyHostIsServedButOnlyNamedOriginsMayReadReplies) {
  const auto from = [&](const std::string& origin) {
    return server.request("POST", "/v1/sql", "SELECT 1",
                          {{"Authorization", "bearer reader"}, {"Host", "weir.example"}, {"Origin", origin}});
  };
  EXPECT_EQ(from("https://dash.example").headers.at("Access-Control-Allow-Origin"), "https://dash.example");
  EXPECT_EQ(from("https://weir.example").status, 200U);
  EXPECT_FALSE(from("https://dash.example.other").headers.contains("Access-Control-Allow-Origin"));
}

TEST(WithoutTokens, OnlyTheExactOriginIsAllowed) {
  const TestServer server({}, {.origins = {"https://dash.example"}});
  const auto status_from = [&](const char* origin) {
    return server.request("POST", "/v1/sql", "SELECT 1", {{"Origin", origin}}).status;
  };
  EXPECT_EQ(status_from("https://dash.example"), 200U);
  for (const char* origin : {"http://dash.example", "https://dash.example:8443", "https://a.dash.example", "null"})
    EXPECT_EQ(status_from(origin), 403U) << origin;
}

TEST(AccessSettings, ThatWouldNotProtectAreRefused) {
  EXPECT_THAT([] { Access({.reader = "r"}, {}); }, ThrowsMessage<UserError>(HasSubstr("need a WEIR_TOKEN")));
  EXPECT_THAT([] { Access({"same", "same"}, {}); }, ThrowsMessage<UserError>(HasSubstr("must differ")));
  EXPECT_THAT([] { Access({}, {"*"}); }, ThrowsMessage<UserError>(HasSubstr("one site")));
}

}  // namespace
}  // namespace weir::test
