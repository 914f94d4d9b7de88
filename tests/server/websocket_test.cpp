#include <boost/json.hpp>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/eventually.h"
#include "tests/support/strict_client.h"
#include "tests/support/test_server.h"

namespace weir::test {
namespace {

namespace json = boost::json;
using testing::HasSubstr;

class WebSocket : public testing::Test {
 protected:
  WebSocket() {
    server.query(
        "CREATE STREAM s (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');"
        "CREATE MATERIALIZED VIEW v AS SELECT k, COUNT(*) AS n FROM s GROUP BY k, TUMBLE(ts, INTERVAL '1' MINUTE) EMIT "
        "CHANGES");
  }

  json::value next() { return json::parse(socket.receive(patience).value()); }

  void subscribe(const std::string& id, const std::string& view) {
    socket.send(fmt::format(R"({{"type":"subscribe","id":"{}","view":"{}"}})", id, view));
    while (next().at("type") != "ready") {
    }
  }

  TestServer server{{.is_durable = true}};
  client::WebSocketConnection socket{server.address()};
};

TEST_F(WebSocket, AReplacedViewSendsItsColumnsAndRowsAgain) {
  server.query("INSERT INTO s VALUES ('a', 1)");
  subscribe("x", "v");
  StrictClient query(server.address(), R"("sql":"SELECT * FROM v WHERE k = 'a'")");
  server.query("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT k, 7 AS seven FROM s");
  EXPECT_EQ(next().at("columns").at(1).at("name"), "seven");
  EXPECT_EQ(next().at("type"), "reset");
  EXPECT_EQ(next().at("changes").at(0).at("row"), json::parse(R"({"k":"a","seven":7})"));
  EXPECT_EQ(query.read_until({"a,7,final"}), Lines{"a,7,final"});
}

TEST_F(WebSocket, AQueryStartsFromNowOrKeepsRowsAsLongAsWhatItReads) {
  server.query(
      "ALTER STREAM s SET ('retention' = '1 h'); INSERT INTO s VALUES ('old', 1);"
      "CREATE MATERIALIZED VIEW recent WITH ('retention' = '10 s') AS SELECT * FROM s");
  StrictClient coming(server.address(), R"("sql":"SELECT k FROM s","from":"now")");
  StrictClient retained(server.address(), R"("sql":"SELECT k FROM s")", true);
  StrictClient recent(server.address(), R"("sql":"SELECT * FROM recent WHERE k <> 'new'")", true);
  EXPECT_THAT(recent.read_until({"old,1970-01-01T00:00:01.000Z,final"}), testing::SizeIs(1));
  server.clock().pass(std::chrono::hours{1});
  server.query("INSERT INTO s VALUES ('new', 11)");
  EXPECT_EQ(coming.read_until({"new,final"}), Lines{"new,final"});
  EXPECT_EQ(retained.read_until({"new,final"}), Lines{"new,final"});
  EXPECT_EQ(recent.read_until({}), Lines{});
}

TEST_F(WebSocket, ASnapshotComesFirstAndThenChanges) {
  server.query("INSERT INTO s VALUES ('a', 1)");
  socket.send(R"({"type":"subscribe","id":"x","view":"V"})");
  EXPECT_EQ(
      next(),
      json::parse(
          R"({"type":"subscribed","id":"x","columns":[{"name":"k","type":"STRING"},{"name":"n","type":"BIGINT"}]})"));
  EXPECT_EQ(next(), json::parse(R"({"type":"reset","id":"x"})"));
  const json::value insert = next().at("changes").at(0);
  const std::string key = json::serialize(insert.at("key"));
  EXPECT_EQ(insert, json::parse(R"({"op":"insert","key":)" + key + R"(,"final":false,"row":{"k":"a","n":1}})"));
  EXPECT_TRUE(next().at("cursor").is_string());

  server.query("ADVANCE WATERMARK ON s TO TIMESTAMP '1970-01-01 00:01:00'");
  const json::value message = next();
  EXPECT_EQ(message.at("watermark"), "1970-01-01T00:01:00.000Z");
  EXPECT_EQ(message.at("changes"),
            json::parse(R"([{"op":"update","key":)" + key + R"(,"final":true,"row":{"k":"a","n":1}}])"));
}

TEST_F(WebSocket, AnErrorEndsOnlyItsOwnSubscription) {
  subscribe("kept", "v");
  subscribe("given up", "v");
  socket.send(R"({"type":"unsubscribe","id":"given up"})");
  for (const auto& [message, words] :
       std::map<std::string, std::string>{{"{", "not JSON"},
                                          {R"({"type":"subscibe","id":1})", "subscribe"},
                                          {R"({"type":"subscribe","id":"b","view":"vv"})", "did you mean"},
                                          {R"({"type":"subscribe","id":"b","sql":"DROP VIEW v"})", "one SELECT"}}) {
    socket.send(message);
    EXPECT_THAT(json::serialize(next().at("error")), HasSubstr(words));
  }
  server.query("INSERT INTO s VALUES ('a', 1)");
  EXPECT_EQ(next().at("id"), "kept");
  server.query("DROP VIEW v");
  EXPECT_EQ(next().at("error").at("message"), "the view \"v\" was dropped");
}

TEST_F(WebSocket, ASessionsNewBoundsComeWithTheDeleteOfItsOld) {
  server.query(
      "CREATE MATERIALIZED VIEW visits AS SELECT COUNT(*) AS n FROM s GROUP BY SESSION(ts, INTERVAL '10' SECOND) EMIT "
      "CHANGES EVERY INTERVAL '1' HOUR");
  server.query("INSERT INTO s VALUES ('a', 1)");
  subscribe("a", "visits");
  server.query("INSERT INTO s VALUES ('a', 2); ADVANCE WATERMARK ON s TO TIMESTAMP '1970-01-01 00:01:00'");
  const json::array changes = next().at("changes").as_array();
  ASSERT_EQ(changes.size(), 2U);
  EXPECT_THAT((Lines{json::serialize(changes[0].at("op")), json::serialize(changes[1].at("op"))}),
              testing::UnorderedElementsAre("\"delete\"", "\"insert\""));
}

TEST_F(WebSocket, LateRowsStreamsAndQueriesCanBeFollowed) {
  server.query("INSERT INTO s VALUES ('a', 60)");
  StrictClient late(server.address(), R"x("view":"LATE(v)")x");
  StrictClient stream(server.address(), R"("view":"s")");
  StrictClient query(server.address(), R"("sql":"SELECT SUM(n) FROM v")");
  server.query("INSERT INTO s VALUES ('b', 1), ('a', 61)");
  const Lines late_rows{"b,1970-01-01T00:00:01.000Z,1970-01-01T00:01:00.000Z,final"};
  const Lines all_rows{"a,1970-01-01T00:01:00.000Z,final", "a,1970-01-01T00:01:01.000Z,final",
                       "b,1970-01-01T00:00:01.000Z,final"};
  EXPECT_EQ(late.read_until(late_rows), late_rows);
  EXPECT_EQ(stream.read_until(all_rows), all_rows);
  EXPECT_EQ(query.read_until({"2,provisional"}), Lines{"2,provisional"});
}

TEST_F(WebSocket, ACursorResumesAcrossARestartWithNoReset) {
  server.query("INSERT INTO s VALUES ('a', 1), ('b', 1)");
  StrictClient client(server.address(), R"("view":"v")");
  server.restart();
  server.query("INSERT INTO s VALUES ('b', 2), ('c', 2)");
  client.reconnect(server.address());
  const Lines expected{"a,1,provisional", "b,2,provisional", "c,1,provisional"};
  EXPECT_EQ(client.read_until(expected), expected);
  EXPECT_EQ(client.resets(), 1U);
}

TEST_F(WebSocket, AClientThatStopsReadingGetsAResetAndCatchesUp) {
  StrictClient client(server.address(), R"("view":"v")");
  const std::string key(size_t{256} << 10U, 'x');
  for (int request = 0; request < 80; ++request) server.post("/v1/streams/s", key + ",1");
  const Lines expected{key + ",80,provisional"};
  EXPECT_TRUE(client.read_until(expected) == expected);
  EXPECT_GT(client.resets(), 1U);
}

}  // namespace
}  // namespace weir::test
