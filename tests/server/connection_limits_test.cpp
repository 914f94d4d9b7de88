#include <arpa/inet.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include "tests/server/refusal.h"
#include "tests/support/eventually.h"
#include "tests/support/packing.h"
#include "tests/support/test_server.h"

namespace weir::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

/// For requests that no well-behaved client would leave unfinished.
class RawConnection {
 public:
  explicit RawConnection(const TestServer& server) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in address{AF_INET, htons(server.address().port), {htonl(INADDR_LOOPBACK)}, {}};
    const auto generic = std::bit_cast<sockaddr>(address);
    EXPECT_EQ(connect(socket_, &generic, sizeof generic), 0);
  }
  RawConnection(const RawConnection&) = delete;
  RawConnection& operator=(const RawConnection&) = delete;
  ~RawConnection() { close(socket_); }

  void write(const std::string& bytes) const { send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

  std::string read_to_end() const {
    std::string all;
    std::array<char, 4096> block{};
    for (pollfd waiting{socket_, POLLIN, 0}; poll(&waiting, 1, static_cast<int>(patience.count()) * 1000) == 1;) {
      const ssize_t size = recv(socket_, block.data(), block.size(), 0);
      if (size <= 0) return all;
      all.append(block.data(), static_cast<size_t>(size));
    }
    return "it was never closed";
  }

 private:
  int socket_;
};

std::string head_for(const std::string& framing) {
  return fmt::format("POST /v1/streams/s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{}\r\n\r\n", framing);
}

constexpr const char* stream = "CREATE STREAM s (v STRING)";

TEST(ConnectionLimits, HealthAndIngestAnswer503WhileAViewHoldsCommitsUp) {
  TestServer server({.is_durable = true, .memory_bytes = size_t{64} << 20U}, {.timeout = std::chrono::seconds{1}});
  server.query(
      "CREATE STREAM s (v INT); CREATE MATERIALIZED VIEW cubed AS SELECT COUNT(*) FROM s a, s b, s c WHERE a.v + b.v "
      "<> c.v");
  EXPECT_EQ(server.request("GET", "/healthz").status, 200U);
  server.post("/v1/streams/s", repeated("1\n", 2'000'000));
  EXPECT_THAT(server.request("POST", "/v1/streams/s", "1"), IsRefusal(503, "cubed"));
  EXPECT_THAT(server.request("GET", "/healthz"), IsRefusal(503, "cubed"));
  EXPECT_EQ(server.request("POST", "/v1/sql", "DROP VIEW cubed").status, 200U);
  EXPECT_EQ(server.request("GET", "/healthz").status, 200U);
  EXPECT_THAT(server.request("POST", "/v1/sql", "SELECT COUNT(*) AS n FROM s").body, HasSubstr(R"({"n":2000000})"));
}

TEST(ConnectionLimits, ABodyIsRefusedByItsSizeHoweverItComes) {
  TestServer server({.limits = {.body_bytes = 1024}});
  server.query(stream);
  const std::string most = repeated("x\n", 512);
  for (const std::string& body : {most, gzip(most)}) EXPECT_EQ(server.post("/v1/streams/s", body).at("accepted"), 512);
  for (const std::string& body : {most + 'x', gzip(most + 'x')})
    EXPECT_THAT(server.request("POST", "/v1/streams/s", body), IsRefusal(413, "1 KiB (--max-body-size)"));
  for (const std::string& start :
       {head_for("Content-Length: 1025"), head_for("Transfer-Encoding: chunked") + "401\r\nx" + most + "\r\n"}) {
    const RawConnection unfinished(server);
    unfinished.write(start);
    EXPECT_THAT(unfinished.read_to_end(), StartsWith("HTTP/1.1 413"));
  }
  EXPECT_THAT(server.query("SELECT COUNT(*) FROM s"), ElementsAre("1024"));
}

TEST(ConnectionLimits, AMessageMayHaveSixteenMebibytes) {
  const TestServer server;
  client::WebSocketConnection socket(server.address());
  std::string message = R"({"type":"ping"})";
  message.resize(size_t{16} << 20U, ' ');
  socket.send(message);
  EXPECT_THAT(socket.receive(patience).value(), HasSubstr("pong"));
  socket.send(message + ' ');
  EXPECT_THAT(socket.receive(patience).value(), HasSubstr("16 MiB (--max-message-size)"));
  EXPECT_THROW(socket.receive(patience), std::system_error);
}

TEST(ConnectionLimits, SilentAndSlowPeersAreDropped) {
  const TestServer server({}, {.timeout = std::chrono::seconds{1}});
  const RawConnection silent(server);
  const RawConnection in_head(server);
  in_head.write("GET /healthz HTTP/1.1\r\nHost: local");
  const RawConnection in_body(server);
  in_body.write(head_for("Content-Length: 100") + "x\n");
  client::WebSocketConnection mute(server.address());
  EXPECT_EQ(silent.read_to_end(), "");
  EXPECT_EQ(in_head.read_to_end(), "");
  EXPECT_THAT(in_body.read_to_end(), AllOf(StartsWith("HTTP/1.1 408"), HasSubstr("--timeout")));
  EXPECT_THAT(mute.receive(patience).value(), HasSubstr("--timeout"));
}

TEST(ConnectionLimits, OneConnectionTooManyIsToldWhy) {
  // The test server's own connection is made at its first use.
  TestServer server({}, {.connections = 2});
  server.query(stream);
  std::optional<client::WebSocketConnection> second(std::in_place, server.address());
  EXPECT_THAT(RawConnection(server).read_to_end(), AllOf(StartsWith("HTTP/1.1 503"), HasSubstr("--max-connections")));
  second.reset();
  EXPECT_TRUE(eventually([&] { return server.request("GET", "/healthz").status == 200; }));
}

TEST(ConnectionLimits, BodiesInFlightShareOneAllowance) {
  TestServer server({}, {.bytes_in_flight = 1000});
  server.query(stream);
  const RawConnection first(server);
  first.write(head_for("Content-Length: 602") + repeated("a\n", 300));
  const auto send = [&](size_t bytes) { return server.request("POST", "/v1/streams/s", std::string(bytes, '\n')); };
  // One thread serves both sockets, so this lets the first body take its share before any other asks.
  server.query("SELECT 1");
  EXPECT_TRUE(eventually([&] { return send(401).status == 503; }));
  EXPECT_THAT(send(401), IsRefusal(503, "--max-in-flight"));
  EXPECT_EQ(send(400).status, 200U);
  first.write("a\n");
  EXPECT_THAT(first.read_to_end(), HasSubstr(R"("accepted":301)"));
  EXPECT_EQ(send(1000).status, 200U);
}

}  // namespace
}  // namespace weir::test
