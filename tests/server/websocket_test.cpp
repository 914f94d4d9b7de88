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

  /// Those that tell only of the watermark can come at any time, and are skipped.
  json::value next() {
    const json::value message = json::parse(socket.receive(patience).value());
    return message.at("type") == "changes" && message.at("changes").as_array().empty() ? next() : message;
  }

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
  const Lines old{"old,1970-01-01T00:00:01.000Z,final"};
  EXPECT_EQ(recent.read_until(old), old);
  server.clock().pass(std::chrono::hours{1});
  server.query("INSERT INTO s VALUES ('new', 11)");
  EXPECT_EQ(coming.read_until({"new,final"}), Lines{"new,final"});
  EXPECT_EQ(retained.read_until({"new,final"}), Lines{"new,final"});
  EXPECT_EQ(recent.read_until({}), Lines{});
}

TEST_F(WebSocket, AQueryLosesARowJustWhenItsViewDoes) {
  const Lines windows{"SESSION(ts, INTERVAL '4' SECOND)",
                      "TUMBLE(ts, INTERVAL '5' SECOND) ALLOWED LATENESS INTERVAL '9' SECOND EMIT FINAL"};
  for (const std::string& window : windows) {
    server.query(
        "DROP STREAM s CASCADE; CREATE STREAM s (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' "
        "= 's')");
    server.query("CREATE MATERIALIZED VIEW w WITH ('retention' = '100 s') AS SELECT k, window_end FROM s GROUP BY k, " +
                 window);
    server.query("INSERT INTO s VALUES ('a', 1), ('b', 6), ('c', 104)");
    StrictClient query(server.address(), R"("sql":"SELECT window_end FROM w WHERE k <> 'c'")", true);
    EXPECT_THAT(query.table(), testing::SizeIs(2)) << window;
    server.query("INSERT INTO s VALUES ('c', 105)");
    const Lines left = server.query("SELECT window_end, 'final' FROM w WHERE k <> 'c'");
    ASSERT_THAT(left, testing::SizeIs(1));
    EXPECT_EQ(query.read_until(left), left) << window;
  }
}

TEST_F(WebSocket, ASnapshotComesFirstAndThenChanges) {
  server.query("INSERT INTO s VALUES ('a', 1)");
  socket.send(R"({"type":"subscribe","id":"x","view":"V"})");
  EXPECT_EQ(
      next(),
      json::parse(
          R"({"type":"subscribed","id":"x","columns":[{"name":"k","type":"STRING"},{"name":"n","type":"BIGINT"}],"key":[],"time":null,"order":[]})"));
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

TEST_F(WebSocket, AWatermarkThatMovesAloneIsToldSeldom) {
  subscribe("x", "v");
  const auto advance = [&](int second) {
    server.query(fmt::format("ADVANCE WATERMARK ON s TO TIMESTAMP '1970-01-01 00:00:{}'", second));
  };
  advance(10);
  const json::value first = json::parse(socket.receive(patience).value());
  EXPECT_EQ(first.at("watermark"), "1970-01-01T00:00:10.000Z");
  EXPECT_EQ(first.at("changes"), json::array());
  EXPECT_TRUE(first.at("cursor").is_string());
  for (int second = 11; second <= 30; ++second) advance(second);
  server.clock().pass(std::chrono::seconds{1});
  EXPECT_EQ(json::parse(socket.receive(patience).value()).at("watermark"), "1970-01-01T00:00:30.000Z");
}

TEST_F(WebSocket, EachClientGetsTheStyleThatItAskedFor) {
  server.query(
      "CREATE MATERIALIZED VIEW w AS SELECT COUNT(*) AS n, SUM(0.50) AS d, MAX(CAST(1 AS INT)) AS i FROM s "
      "GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE) ALLOWED LATENESS INTERVAL '1' HOUR; INSERT INTO s VALUES ('a', 1), "
      "('a', 61)");
  subscribe("plain", "w");
  socket.send(R"({"type":"subscribe","id":"styled","sql":"SUBSCRIBE w","numbers":"string","corrections":"marked"})");
  while (next().at("type") != "ready") {
  }
  server.query("INSERT INTO s VALUES ('late', 2)");
  std::map<std::string, json::object> changes;
  while (changes.size() < 2) {
    const json::value message = next();
    (changes[message.at("id").as_string().c_str()] = message.at("changes").at(0).as_object()).erase("key");
  }
  EXPECT_EQ(changes["plain"], json::parse(R"({"op":"update","final":false,"row":{"n":2,"d":1.0,"i":1}})"));
  EXPECT_EQ(changes["styled"],
            json::parse(R"({"op":"update","correction":true,"final":false,"row":{"n":"2","d":"1.00","i":1}})"));
}

TEST_F(WebSocket, LastKeepsWindowsThatEndWithinItsSpan) {
  server.query("INSERT INTO s VALUES ('a', 1), ('b', 61), ('c', 179)");
  StrictClient view(server.address(), R"("view":"v","last":"1 min")", true);
  StrictClient rows(server.address(), R"("sql":"SELECT k, ts FROM s","last":"2 min")", true);
  EXPECT_EQ(view.read_until({"b,1,final", "c,1,provisional"}), (Lines{"b,1,final", "c,1,provisional"}));
  server.query("INSERT INTO s VALUES ('d', 180)");
  const Lines three{"b,1,final", "c,1,final", "d,1,provisional"};
  EXPECT_EQ(view.read_until(three), three);
  server.query("ADVANCE WATERMARK ON s TO TIMESTAMP '1970-01-01 00:04:59.001'");
  EXPECT_EQ(view.read_until({"d,1,final"}), Lines{"d,1,final"});
  EXPECT_EQ(rows.read_until({"d,1970-01-01T00:03:00.000Z,final"}), Lines{"d,1970-01-01T00:03:00.000Z,final"});
}

TEST_F(WebSocket, LastFollowsTheClockWhereTheWindowsDo) {
  server.query(
      "CREATE STREAM p (v INT, pt AS PROCTIME()); INSERT INTO p VALUES (1);"
      "CREATE MATERIALIZED VIEW w AS SELECT SUM(v) FROM p GROUP BY TUMBLE(pt, INTERVAL '1' SECOND)");
  StrictClient client(server.address(), R"("view":"w","last":"1 min")", true);
  server.clock().pass(std::chrono::seconds{2});
  EXPECT_EQ(client.read_until({"1,final"}), Lines{"1,final"});
  server.clock().pass(std::chrono::minutes{2});
  EXPECT_EQ(client.read_until({}), Lines{});
}

TEST_F(WebSocket, RowsAreIngestedInOrderWithAllTheirDigits) {
  server.query("CREATE STREAM t (n INT, d DECIMAL(38,10), rows STRING)");
  Lines expected;
  for (int n = 0; n < 40; ++n) {
    // Large ones are decoded on other threads.
    socket.send(fmt::format(
        R"({{"rows":[{{"n":{0},"d":12345678901234567890.0123456789,"rows":"]{1}"}}] ,"type":"ingest","id":{0},"stream":"t"}})",
        n, std::string(n % 3 == 0 ? 300'000 : 0, 'x')));
    expected.push_back(std::to_string(n));
  }
  for (int n = 0; n < 40; ++n)
    ASSERT_EQ(next(),
              json::parse(fmt::format(R"({{"type":"ack","id":{},"accepted":1,"duplicates":0,"rejected":0}})", n)));
  const json::value reply = server.post("/v1/sql?numbers=string", "SELECT n, d FROM t");
  Lines stored;
  for (const json::value& row : reply.at("results").at(0).at("rows").as_array()) {
    stored.push_back(json::serialize(row.at("n")));
    EXPECT_EQ(row.at("d"), "12345678901234567890.0123456789");
  }
  EXPECT_EQ(stored, expected);
}

TEST_F(WebSocket, AnIngestIsStoredOnceUnderItsKey) {
  const auto send = [&](const std::string& rows) {
    socket.send(R"({"type":"ingest","id":"b","stream":"s","idempotency_key":"k1","rows":)" + rows + "}");
    return json::serialize(next());
  };
  EXPECT_THAT(send(R"([{"k":"a","ts":"soon"}])"), HasSubstr("bad_row"));
  EXPECT_THAT(send(R"([{"k":"a","ts":1}])"), HasSubstr(R"("accepted":1)"));
  EXPECT_THAT(send(R"([{"k":"a","ts":1}])"), HasSubstr(R"("accepted":1)"));
  EXPECT_THAT(send(R"([{"k":"b","ts":1}])"), HasSubstr("another request"));
  EXPECT_EQ(server.query("SELECT k FROM s"), Lines{"a"});
}

TEST_F(WebSocket, APingIsAnswered) {
  socket.send(R"({"type":"ping"})");
  EXPECT_EQ(next(), json::parse(R"({"type":"pong"})"));
}

TEST_F(WebSocket, AnErrorEndsOnlyItsOwnSubscription) {
  subscribe("kept", "v");
  subscribe("given up", "v");
  socket.send(R"({"type":"unsubscribe","id":"given up"})");
  for (const auto& [message, words] : std::map<std::string, std::string>{
           {"{", "not JSON"},
           {R"({"type":"subscribe","id":"b","view":"v","last":"soon"})", "duration"},
           {R"({"type":"subscribe","id":"b","sql":"SELECT k FROM s","last":"1 h"})", "have a time"},
           {R"({"type":"subscribe","id":"b","view":"v","numbers":"text"})", "can only be"},
           {R"({"type":"ingest","id":"b","stream":"s","rows":{}})", "array"},
           {R"({"type":"ingest","id":"b","stream":"s","rows":[{)", "not JSON"},
           {R"({"type":"ingest","id":"b","stream":"ss","rows":[]})", "did you mean"},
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
