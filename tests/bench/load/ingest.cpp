#include <fmt/core.h>
#include <unistd.h>

#include <deque>
#include <future>
#include <thread>

#include "tests/bench/load/clicks.h"
#include "tests/bench/load/target.h"
#include "tests/support/sqlite_file.h"

namespace weir::bench {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t request_rows = 10'000;
constexpr size_t most_under_way = 8;

void create_reference_views(const Target& weir) {
  weir.sql(
      fmt::format("CREATE STREAM clicks ({}); CREATE MATERIALIZED VIEW spend AS SELECT window_start, ad_id, "
                  "campaign_id, COUNT(*) AS n, "
                  "SUM(cost) AS total FROM clicks GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), ad_id, campaign_id;"
                  "CREATE SINK spend_db FROM spend WITH ('connector' = 'sqlite', 'path' = 'ads.db')",
                  Clicks::columns));
}

std::vector<std::string> requests_of(uint64_t events) {
  std::vector<std::string> bodies;
  for (uint64_t first = 0; first < events; first += request_rows) bodies.push_back(Clicks().text(first, request_rows));
  return bodies;
}

/// In order, with a few requests under way, and no faster than `rate` rows a second.
void send_all(const Target& weir, const std::vector<std::string>& bodies, size_t under_way, double rate = 1e12) {
  std::deque<Socket> sockets;
  while (sockets.size() < under_way) sockets.emplace_back(weir.port());
  const auto start = Clock::now();
  for (size_t i = 0; i < bodies.size() + under_way; ++i) {
    std::this_thread::sleep_until(start + std::chrono::duration<double>(static_cast<double>(i * request_rows) / rate));
    if (i >= under_way) sockets[i % under_way].read_reply();
    if (i < bodies.size()) sockets[i % under_way].post("/v1/streams/clicks", bodies[i]);
  }
}

/// Sends a row to the stream of clicks every 2 ms until `is_done`. Each is timed from when it was due, so that a stall
/// counts for every row that it holds up.
Latencies probe(const Target& weir, const std::function<bool(size_t)>& is_done) {
  Socket subscriber(weir.port());
  subscriber.subscribe(R"("view":"probes")");
  subscriber.read_until_ready();
  std::future<size_t> sending = std::async(std::launch::async, [&] {
    std::deque<Socket> sockets;
    while (sockets.size() < 64) sockets.emplace_back(weir.port());
    size_t sent = 0;
    for (uint64_t due = micros_now(); !is_done(sent); due += 2000) {
      std::this_thread::sleep_until(Clock::time_point{std::chrono::microseconds{due}});
      Socket& socket = sockets[sent % sockets.size()];
      if (sent++ >= sockets.size()) socket.read_reply();
      socket.post("/v1/streams/clicks", fmt::format(R"({{"ad_id":-1,"user_id":{},"ts":"2026-01-01 00:00:00"}})", due));
    }
    for (size_t i = 0; i < std::min(sent, sockets.size()); ++i) sockets[i].read_reply();
    return sent;
  });
  Latencies latencies;
  const SocketSet one;
  one.add(subscriber);
  for (size_t sent = SIZE_MAX; latencies.size() < sent;) {
    one.for_each_readable([&](Socket& socket) {
      socket.read_messages([&](std::string_view message) {
        for (size_t end = 0; (end = message.find("}}", end + 1)) != std::string_view::npos;)
          latencies.add_since(number_after(R"("sent":)", message.substr(0, end)));
      });
    });
    if (sending.valid() && sending.wait_for(0s) == std::future_status::ready) sent = sending.get();
  }
  return latencies;
}

void measure_latency(const std::string& program, const std::vector<std::string>& bodies, double rate) {
  // The disk would still be busy freeing the last server's files.
  sync();
  const Target weir(program, "1s");
  create_reference_views(weir);
  weir.sql(
      "CREATE MATERIALIZED VIEW probes AS SELECT COUNT(*), user_id AS sent FROM clicks WHERE ad_id = -1 GROUP BY "
      "user_id EMIT CHANGES");
  Latencies bare = weir.time_bare_syncs();
  Latencies idle = probe(weir, [](size_t count) { return count == 2000; });
  fmt::print("row to change, idle: p50 {:.2f} ms, p99 {:.2f} ms; a bare sync: p50 {:.2f} ms, p99 {:.2f} ms\n",
             idle.percentile(50), idle.percentile(99), bare.percentile(50), bare.percentile(99));
  std::future<void> load = std::async(std::launch::async, [&] { send_all(weir, bodies, most_under_way, rate); });
  Latencies busy = probe(weir, [&](size_t) { return load.wait_for(0s) == std::future_status::ready; });
  load.get();
  fmt::print("row to change, at {:.0f} events a second with a checkpoint a second: p50 {:.1f} ms, p99 {:.1f} ms\n",
             rate, busy.percentile(50), busy.percentile(99));
}

}  // namespace

void measure_ingest(const std::string& program) {
  constexpr uint64_t events = 10'000'000;
  const std::vector<std::string> bodies = requests_of(events);
  double rate = 0;
  for (const size_t under_way : {size_t{1}, size_t{4}, most_under_way}) {
    const Target weir(program);
    create_reference_views(weir);
    const auto start = Clock::now();
    send_all(weir, bodies, under_way);
    weir.sql("ADVANCE WATERMARK ON clicks TO TIMESTAMP '2026-01-02 00:00:00'");
    while (weir.count("SELECT lag_rows AS n FROM sys.sinks") > 0) std::this_thread::sleep_for(5ms);
    rate = events / seconds_since(start);
    const uint64_t writes = weir.count("SELECT rows_written AS n FROM sys.sinks");
    if (test::SqliteFile(weir.folder() / "ads.db").query("SELECT SUM(n), COUNT(*) FROM spend_db").at(0) !=
        fmt::format("{},{}", events, writes))
      throw std::runtime_error("SQLite does not have each click once, or a row was written twice");
    fmt::print("durable ingest, {} at a time: {:.0f} events a second, {} row writes, {:.1f} s of CPU\n", under_way,
               rate, writes, weir.cpu_seconds());
  }
  measure_latency(program, bodies, rate / 2);
  fmt::print("rate {:.0f}\n", rate);
}

void measure_small_requests(const std::string& program) {
  const Target weir(program);
  create_reference_views(weir);
  const double syncs_a_second = 1000 / weir.time_bare_syncs().percentile(50);
  std::deque<Socket> sockets;
  const SocketSet all;
  uint64_t sent = 0;
  const auto send_next = [&sent](Socket& socket) { socket.post("/v1/streams/clicks", Clicks().text(sent++, 1)); };
  const auto start = Clock::now();
  while (sockets.size() < 64) {
    all.add(sockets.emplace_back(weir.port()));
    send_next(sockets.back());
  }
  while (seconds_since(start) < 5) {
    all.for_each_readable([&](Socket& socket) {
      socket.read_reply();
      send_next(socket);
    });
  }
  for (Socket& socket : sockets) socket.read_reply();
  const double rate = static_cast<double>(sent) / seconds_since(start);
  if (weir.count("SELECT rows AS n FROM sys.streams") != sent) throw std::runtime_error("rows are missing");
  Socket subscriber(weir.port());
  subscriber.subscribe(R"("view":"spend")");
  fmt::print(
      "one row a request on 64 connections: {:.0f} a second, {:.1f} a sync; a bare loop syncs {:.0f} times a second\n",
      rate, static_cast<double>(sent) / static_cast<double>(subscriber.read_until_ready()), syncs_a_second);
}

void measure_many_views(const std::string& program) {
  constexpr uint64_t events = 3'000'000;
  const std::vector<std::string> bodies = requests_of(events);
  for (const int views : {1, 100}) {
    const Target weir(program);
    weir.sql(fmt::format("CREATE STREAM clicks ({})", Clicks::columns));
    for (int view = 0; view < views; ++view) {
      weir.sql(
          fmt::format("CREATE MATERIALIZED VIEW v{0} AS SELECT COUNT(*) FROM clicks WHERE campaign_id = {0} "
                      "GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE)",
                      view));
    }
    send_all(weir, bodies, most_under_way);
    if (weir.count("SELECT MIN(rows_in) AS n FROM sys.views") != events)
      throw std::runtime_error("a view has missed rows");
    fmt::print("{} filtered views on one stream: {:.0f} ns of CPU an event\n", views,
               weir.cpu_seconds() * 1e9 / events);
  }
}

}  // namespace weir::bench
