#include <boost/json.hpp>

#include "parser/value/text.h"
#include "server/websocket/socket_protocol.h"
#include "tests/fuzz/targets.h"
#include "tests/support/test_engine.h"

namespace weir::fuzz {
namespace {

/// The tasks that the engine's threads post for the protocol's.
class Mailbox {
 public:
  void post(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
  }

  void run() {
    std::unique_lock lock(mutex_);
    const std::vector<std::function<void()>> tasks = std::exchange(tasks_, {});
    lock.unlock();
    for (const auto& task : tasks) task();
  }

 private:
  std::mutex mutex_;
  std::vector<std::function<void()>> tasks_;
};

/// One message a line, as the owner.
void run_websocket(const std::string& input) {
  Mailbox mailbox;
  test::TestEngine weir({.threads = 1, .limits = {.windows_per_row = 100}});
  weir.query(
      "CREATE STREAM s (k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');"
      "CREATE MATERIALIZED VIEW v AS SELECT k, SUM(v) AS n FROM s GROUP BY k, TUMBLE(ts, INTERVAL '1' MINUTE) EMIT "
      "CHANGES");
  const ServerOptions options{.tokens = {"owner", "reader", "sender"}};
  const Access access(options.tokens, {});
  Allowance in_flight(options.bytes_in_flight);
  Traffic traffic;
  const Services services{weir.engine(), options, access, in_flight, traffic, {}};
  const auto protocol = std::make_shared<SocketProtocol>(
      services, Caller{Role::owner}, [&](std::function<void()> task) { mailbox.post(std::move(task)); }, [] {});
  for (const std::string& line : split_trimmed(input, '\n')) {
    if (protocol->has_refused()) break;
    protocol->receive(line);
    weir.query("SELECT COUNT(*) FROM v");
    mailbox.run();
    while (const std::optional<SocketMessage> message = protocol->next_message()) {
      const std::string text = message->start + (message->end ? *message->end : "");
      boost::system::error_code error;
      boost::json::parse(text, error, {}, {.max_depth = 1000});
      require(!error && text.find(R"("code":"internal")") == std::string::npos, "this is a proper reply: " + text);
    }
  }
}

std::vector<std::string> websocket_seeds() {
  const std::string rows =
      R"({"type":"ingest","id":"i","stream":"s","partition":"p","idempotency_key":"k","rows":[{"k":"a","v":1,"ts":1},{"v":2,"ts":99}]})"
      "\n";
  return {
      R"({"type":"subscribe","id":"a","view":"v","last":"1 h","numbers":"string","corrections":"marked"})"
      "\n" +
          rows + R"({"type":"unsubscribe","id":"a"})",
      rows +
          R"({"type":"subscribe","id":1,"sql":"SELECT k, MAX(n) FROM v WHERE n > 0 GROUP BY k","from":"now","table.local-time-zone":"Asia/Tokyo"})"
          "\n" +
          rows,
      R"sql({"type":"subscribe","id":"a","view":"LATE(v)","after":"0123456789abcdef.1.2"})sql",
      R"({"type":"auth","token":"reader"})"
      "\n" +
          rows + R"({"type":"ping","id":"p"})"};
}

}  // namespace

Target websocket_target() { return {run_websocket, websocket_seeds}; }

}  // namespace weir::fuzz
