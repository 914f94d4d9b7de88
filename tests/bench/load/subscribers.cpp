#include <fmt/core.h>

#include <deque>
#include <future>
#include <thread>
#include <utility>

#include "tests/bench/load/target.h"

namespace weir::bench {
namespace {

using namespace std::chrono_literals;

/// A view with one row a key, which holds when it was last sent.
void create_view(const Target& weir, uint64_t keys, size_t filler_bytes) {
  weir.sql(
      "CREATE STREAM s (key BIGINT, sent BIGINT, filler STRING);"
      "CREATE MATERIALIZED VIEW v AS SELECT key, MAX(filler) AS filler, MAX(sent) AS sent FROM s GROUP BY key");
  Socket sender(weir.port());
  std::string rows;
  for (uint64_t key = 0; key < keys; ++key) {
    rows += fmt::format("{},0,{}\n", key, std::string(filler_bytes, 'x'));
    if ((key + 1) % 1000 != 0) continue;
    sender.post("/v1/streams/s", std::exchange(rows, {}));
    sender.read_reply();
  }
  weir.sql("CHECKPOINT");
}

/// Makes a change at each `interval`, and times the `expected` messages that this brings.
Latencies time_messages(const SocketSet& subscribers, size_t changes, Clock::duration interval,
                        const std::function<void(size_t)>& make_change, size_t expected) {
  std::future<void> sending = std::async(std::launch::async, [&] {
    auto due = Clock::now();
    for (size_t change = 0; change < changes; ++change) {
      std::this_thread::sleep_until(due += interval);
      make_change(change);
    }
  });
  Latencies latencies;
  for (const auto deadline = Clock::now() + interval * changes + 1min; latencies.size() < expected;) {
    if (Clock::now() > deadline) throw std::runtime_error("changes are missing");
    subscribers.for_each_readable([&](Socket& socket) {
      socket.read_messages([&](std::string_view message) { latencies.add_since(number_after(R"("sent":)", message)); });
    });
  }
  sending.get();
  return latencies;
}

Latencies time_changes(const Target& weir, const SocketSet& subscribers, size_t changes, Clock::duration interval,
                       const std::function<size_t(size_t)>& key_of, size_t expected) {
  Socket sender(weir.port());
  const auto change_row = [&](size_t change) {
    sender.post("/v1/streams/s", fmt::format("{},{},", key_of(change), micros_now()));
    sender.read_reply();
  };
  return time_messages(subscribers, changes, interval, change_row, expected);
}

void measure_bare_fan_out(size_t count, size_t changes) {
  BareServer server;
  std::deque<Socket> sockets;
  const SocketSet all;
  while (sockets.size() < count) {
    all.add(sockets.emplace_back(server.port()));
    server.accept_one();
  }
  const auto send = [&server](size_t) { server.send_to_all(fmt::format(R"({{"sent":{:<110}}})", micros_now())); };
  Latencies latencies = time_messages(all, changes, 100ms, send, changes * count);
  fmt::print("a bare loop of writes to {} sockets: p50 {:.1f} ms, p99 {:.1f} ms\n", count, latencies.percentile(50),
             latencies.percentile(99));
}

}  // namespace

void measure_fan_out(const std::string& program) {
  constexpr size_t count = 5000;
  constexpr size_t changes = 100;
  measure_bare_fan_out(count, changes);
  for (const bool has_own_key : {false, true}) {
    const Target weir(program);
    create_view(weir, count, 1);
    const double before = weir.resident_mebibytes();
    const auto start = Clock::now();
    std::deque<Socket> sockets;
    const SocketSet all;
    while (sockets.size() < count) {
      const std::string target =
          has_own_key ? fmt::format(R"("sql":"SELECT * FROM v WHERE key = {}")", sockets.size()) : R"("view":"v")";
      sockets.emplace_back(weir.port()).subscribe(target);
      sockets.back().read_until_ready();
      all.add(sockets.back());
    }
    const double connecting = seconds_since(start);
    Latencies latencies = time_changes(
        weir, all, changes, 100ms, [](size_t change) { return change * 37 % count; },
        changes * (has_own_key ? 1 : count));
    fmt::print("{} subscribers{}: p50 {:.1f} ms, p99 {:.1f} ms, {:.1f} KiB each, {:.1f} s to subscribe\n", count,
               has_own_key ? ", each with its own key" : "", latencies.percentile(50), latencies.percentile(99),
               (weir.resident_mebibytes() - before) * 1024 / count, connecting);
  }
}

void measure_stalled_subscriber(const std::string& program) {
  constexpr size_t keys = 100'000;
  constexpr size_t changes = 10'000;
  const Target weir(program, "1h");
  create_view(weir, keys, 1000);
  Socket reader(weir.port());
  reader.subscribe(R"("view":"v")");
  reader.read_until_ready();
  const SocketSet readers;
  readers.add(reader);
  const auto measure = [&] {
    return time_changes(
               weir, readers, changes, 1ms, [](size_t change) { return change * 37 % keys; }, changes)
        .percentile(99);
  };
  const double alone = measure();

  const double before = weir.resident_mebibytes();
  Socket stalled(weir.port());
  stalled.subscribe(R"("view":"v")");
  const double beside = measure();
  const double cost = weir.resident_mebibytes() - before;

  const auto start = Clock::now();
  size_t rows = 0;
  for (bool is_ready = false; !is_ready;) {
    stalled.read_messages([&](std::string_view message) {
      if (message.starts_with(R"({"type":"reset")")) rows = 0;
      is_ready = is_ready || message.starts_with(R"({"type":"ready")");
      for (size_t at = 0; (at = message.find(R"("op":"insert")", at + 1)) != std::string_view::npos;) ++rows;
    });
  }
  if (rows != keys) throw std::runtime_error("the stalled subscriber did not get each row once");
  fmt::print(
      "a stalled subscriber of 100 MB: {:.1f} MiB; another's p99 goes from {:.2f} to {:.2f} ms; it catches up in "
      "{:.1f} s\n",
      cost, alone, beside, seconds_since(start));
}

}  // namespace weir::bench
