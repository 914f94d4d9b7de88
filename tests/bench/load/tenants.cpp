// Many subscribers with scoped tokens.

#include <fmt/format.h>

#include <deque>
#include <future>
#include <numeric>
#include <thread>
#include <utility>

#include "executor/platform/clock.h"
#include "server/auth/signed_tokens.h"
#include "tests/bench/load/target.h"

namespace weir::bench {
namespace {

using namespace std::chrono_literals;

/// The view has one row a tenant, which holds when it was last sent.
void create_tenants(const Target& weir, size_t tenants) {
  weir.sql(fmt::format(
      "CREATE STREAM s (tenant BIGINT, sent BIGINT);"
      "CREATE MATERIALIZED VIEW v AS SELECT tenant, COUNT(*) AS n, MAX(sent) AS sent FROM s GROUP BY tenant;"
      "INSERT INTO s SELECT n, 0 FROM generate_series(0, {}) g(n); CHECKPOINT",
      tenants - 1));
}

/// Sockets that each have a token of their own, and one subscription for each tenant of that.
class Customers {
 public:
  Customers(size_t sockets, size_t tenants_a_socket) : each_(tenants_a_socket), cursors_(sockets * tenants_a_socket) {
    std::vector<size_t> tenants(each_);
    while (tokens_.size() < sockets) {
      std::iota(tenants.begin(), tenants.end(), tokens_.size() * each_);
      tokens_.push_back(sign_token(fmt::format(R"({{"read":{{"v":{{"tenant":[{}]}}}}}})", fmt::join(tenants, ",")),
                                   signing_key, SystemClock().now() + 1h));
    }
  }

  /// All at once, and from their cursors if they have been ready before. Gives the seconds until all are ready.
  double connect(const Target& weir) {
    sockets_.clear();
    const auto start = Clock::now();
    for (const std::string& token : tokens_) sockets_.emplace_back(weir.port()).ask_for_websocket(token);
    size_t tenant = 0;
    for (Socket& socket : sockets_) {
      socket.take_head();
      all_.add(socket);
      for (const size_t end = tenant + each_; tenant < end; ++tenant) {
        const std::string target =
            each_ == 1 ? R"("view":"v")" : fmt::format(R"("sql":"SELECT * FROM v WHERE tenant = {}")", tenant);
        socket.send_message(
            fmt::format(R"({{"type":"subscribe","id":{},{},"after":"{}"}})", tenant, target, cursors_[tenant]));
      }
    }
    for (size_t ready = 0; ready < cursors_.size();) {
      if (seconds_since(start) > 120) throw std::runtime_error("some subscribers never became ready");
      read([&](std::string_view message) {
        if (!message.starts_with(R"({"type":"ready")")) return;
        constexpr std::string_view label = R"("cursor":")";
        const std::string_view rest = message.substr(message.find(label) + label.size());
        cursors_[number_after(R"("id":)", message)] = rest.substr(0, rest.find('"'));
        ++ready;
      });
    }
    return seconds_since(start);
  }

  void read(const std::function<void(std::string_view)>& visit) const {
    all_.for_each_readable([&visit](Socket& socket) { socket.read_messages(visit); });
  }

 private:
  const size_t each_;
  std::vector<std::string> tokens_;
  std::vector<std::string> cursors_;
  std::deque<Socket> sockets_;
  SocketSet all_;
};

/// For five seconds, changes another tenant's row each millisecond, in a request of its own. Each is timed from when it
/// was due.
Latencies change_tenants(const Target& weir, size_t tenants, const Customers* customers) {
  constexpr size_t changes = 5000;
  std::future<void> sending = std::async(std::launch::async, [&] {
    std::deque<Socket> senders;
    while (senders.size() < 64) senders.emplace_back(weir.port());
    const uint64_t start = micros_now();
    for (size_t change = 0; change < changes + senders.size(); ++change) {
      const uint64_t due = start + change * 1000;
      std::this_thread::sleep_until(Clock::time_point{std::chrono::microseconds{due}});
      Socket& sender = senders[change % senders.size()];
      if (change >= senders.size()) sender.read_reply();
      if (change < changes) sender.post("/v1/streams/s", fmt::format("{},{}", change * 7919 % tenants, due));
    }
  });
  Latencies latencies;
  for (const auto start = Clock::now(); customers != nullptr && latencies.size() < changes;) {
    if (seconds_since(start) > 60) throw std::runtime_error("changes are missing");
    customers->read([&latencies](std::string_view message) {
      if (number_after(R"("tenant":)", message) != number_after(R"("id":)", message))
        throw std::runtime_error("a row has gone to another tenant");
      latencies.add_since(number_after(R"("sent":)", message));
    });
  }
  sending.get();
  return latencies;
}

/// Rows a second that the same view takes for a thousand further tenants, while those changes go on.
double rate_beside_changes(const Target& weir, size_t tenants, const Customers* customers) {
  constexpr size_t rows = 10'000;
  std::string body;
  for (size_t row = 0; row < rows; ++row) body += fmt::format("{},1\n", tenants + row % 1000);
  std::future<Latencies> changing = std::async(std::launch::async, change_tenants, std::cref(weir), tenants, customers);
  std::deque<Socket> senders;
  while (senders.size() < 4) senders.emplace_back(weir.port()).post("/v1/streams/s", body);
  const auto start = Clock::now();
  size_t requests = 0;
  for (; seconds_since(start) < 5; ++requests) {
    senders[requests % senders.size()].read_reply();
    senders[requests % senders.size()].post("/v1/streams/s", body);
  }
  const double rate = static_cast<double>(requests * rows) / seconds_since(start);
  for (Socket& sender : senders) sender.read_reply();
  changing.get();
  return rate;
}

}  // namespace

void measure_tenants(const std::string& program) {
  for (const auto& [sockets, each] : {std::pair<size_t, size_t>{5000, 10}, {9000, 1}}) {
    const size_t tenants = sockets * each;
    const Target weir(program);
    const Target alone(program);
    create_tenants(weir, tenants);
    create_tenants(alone, tenants);
    const double before = weir.resident_mebibytes();
    Customers customers(sockets, each);
    const double connecting = customers.connect(weir);
    Latencies latencies = change_tenants(weir, tenants, &customers);
    fmt::print(
        "{} tenants' subscriptions on {} sockets: p50 {:.1f} ms, p99 {:.1f} ms, {:.1f} KiB each, {:.1f} s to "
        "subscribe\n",
        tenants, sockets, latencies.percentile(50), latencies.percentile(99),
        (weir.resident_mebibytes() - before) * 1024 / static_cast<double>(tenants), connecting);
    double without = 0;
    double with = 0;
    constexpr int turns = 3;
    for (int turn = 0; turn < turns; ++turn) {
      without += rate_beside_changes(alone, tenants, nullptr) / turns;
      with += rate_beside_changes(weir, tenants, &customers) / turns;
    }
    fmt::print("  ingest: {:.0f} rows a second with them, {:.0f} without, which is {:.0f}%\n", with, without,
               100 * with / without);
  }
}

void measure_reconnecting(const std::string& program) {
  constexpr size_t clients = 10'000;
  Target weir(program);
  create_tenants(weir, clients);
  Customers customers(clients, 1);
  customers.connect(weir);
  const auto start = Clock::now();
  weir.restart();
  const double starting = seconds_since(start);
  fmt::print("{} clients after a restart that took {:.2f} s: all are ready in {:.2f} s\n", clients, starting,
             customers.connect(weir));
}

}  // namespace weir::bench
