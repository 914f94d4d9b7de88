#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/property/scenario.h"
#include "tests/property/seeds.h"
#include "tests/support/eventually.h"
#include "tests/support/sqlite_file.h"
#include "tests/support/strict_client.h"
#include "tests/support/test_server.h"

namespace weir::test {
namespace {

using model::Kind;
using Verdict = model::Stream::Verdict;

constexpr int64_t rollup_size = 10'000;

/// `COUNT(*), SUM(n), MAX(total), COUNT(DISTINCT n)` over some of a view's rows.
std::string summary_of(const std::vector<model::Group>& groups) {
  std::optional<int64_t> events;
  std::optional<int64_t> highest;
  std::set<size_t> sizes;
  for (const model::Group& group : groups) {
    events = events.value_or(0) + std::ssize(group.events);
    highest = std::max(highest, group.total());
    sizes.insert(group.events.size());
  }
  return fmt::format("{},{},{},{}", groups.size(), text_of(events), text_of(highest), sizes.size());
}

Lines rollup_of(const std::vector<model::Group>& groups) {
  std::map<int64_t, std::vector<model::Group>> windows;
  for (const model::Group& group : groups) {
    const int64_t time = group.end - 1;
    windows[time - (time % rollup_size + rollup_size) % rollup_size].push_back(group);
  }
  Lines lines;
  for (const auto& [start, members] : windows) lines.push_back(iso_time(start) + ',' + summary_of(members));
  return sorted(std::move(lines));
}

Lines in_sqlite_spelling(Lines lines) {
  for (std::string& line : lines) {
    std::ranges::replace(line, 'T', ' ');
    std::erase(line, 'Z');
  }
  return sorted(std::move(lines));
}

/// Sends random requests to a server and to the model, and compares all that a user can see of them.
class LiveViews : public testing::TestWithParam<uint64_t> {
 protected:
  static Scenario make_scenario() {
    Scenario scenario(GetParam());
    scenario.rig.is_durable = scenario.one_in(2);
    scenario.by_arrival_time = scenario.has_bounds() && scenario.one_in(5);
    if (scenario.by_arrival_time) scenario.query.lateness = 0;
    return scenario;
  }

  int64_t now() { return micros_of(server.clock().now()) / 1000; }
  int64_t view_watermark() { return scenario.by_arrival_time ? now() : stream.watermark(); }
  void pass(int64_t millis) { server.clock().pass(std::chrono::milliseconds{millis}); }

  std::string create_v() const {
    return fmt::format("CREATE OR REPLACE MATERIALIZED VIEW v {} AS {}",
                       view_retention ? fmt::format("WITH ('retention' = '{} ms')", *view_retention) : "",
                       scenario.select());
  }

  void create_views() {
    const std::string summary =
        "COUNT(*) AS windows, SUM(n) AS events, MAX(total) AS highest, COUNT(DISTINCT n) AS sizes FROM v";
    server.query(create_v());
    if (!view_retention) server.query("CREATE MATERIALIZED VIEW overall AS SELECT " + summary);
    server.query("CREATE SINK v_db FROM v WITH ('connector' = 'sqlite', 'path' = 'out.db')");
    client = std::make_unique<StrictClient>(server.address(), R"("view":"v")", view_retention.has_value());
    if (!scenario.has_bounds()) return;
    server.query("CREATE MATERIALIZED VIEW coarse AS SELECT window_start, " + summary +
                 " GROUP BY TUMBLE(window_time, INTERVAL '10' SECOND) EMIT CHANGES");
    coarse_client = std::make_unique<StrictClient>(server.address(), R"("view":"coarse")");
  }

  void wait_for_sink() {
    ASSERT_TRUE(
        eventually([this] { return server.query("SELECT status, lag_rows FROM sys.sinks") == Lines{"running,0"}; }));
  }

  /// With the same query, so that nothing may change.
  void replace() {
    wait_for_sink();
    server.query(create_v());
  }

  std::vector<model::Group> unexpired(std::vector<model::Group> rows) {
    std::erase_if(rows, [this](const model::Group& row) {
      return view_retention && row.is_final && row.end + *view_retention <= view_watermark();
    });
    return rows;
  }

  Lines retained_late_rows() {
    Lines lines;
    for (const auto& [line, arrival] : late) {
      if (!stream_retention || arrival + *stream_retention > now()) lines.push_back(line);
    }
    return sorted(std::move(lines));
  }

  void take_steps(int64_t created_at, bool replaces) {
    SCOPED_TRACE(scenario.create_stream() + '\n' + create_v());
    server.query(
        scenario.create_stream(stream_retention ? fmt::format(", 'retention' = '{} ms'", *stream_retention) : ""));
    for (int64_t step = 0; step < 20; ++step) {
      if (step == created_at) create_views();
      send_request();
      pass(250 * scenario.between(0, 6));
      if (scenario.one_in(10)) advance(scenario.latest_time() + 250 * scenario.between(-20, 4));
      if (replaces && scenario.one_in(5)) replace();
      if (scenario.rig.is_durable && scenario.one_in(5)) server.query("CHECKPOINT");
      if (scenario.rig.is_durable && scenario.one_in(6)) restart();
      if (step < created_at || !scenario.one_in(4)) continue;
      ASSERT_NO_FATAL_FAILURE(compare());
    }
    compare_when_all_has_closed();
  }

  void send_request() {
    std::vector<model::Event> events(static_cast<size_t>(scenario.between(1, 25)));
    std::ranges::generate(events, [this] { return scenario.next_event(); });
    const std::string partition = fmt::format("p{}", scenario.between(1, partitions));
    std::map<Verdict, int64_t> counts;
    for (model::Event event : events) {
      const int64_t watermark = view_watermark();
      const Verdict verdict = stream.add(event, partition);
      ++counts[verdict];
      ++totals[verdict];
      if (scenario.by_arrival_time) event.time = now();
      if (verdict != Verdict::accepted || view.add(event, watermark)) continue;
      late.emplace_back(fmt::format("{},{},{}", text_of(event.id), iso_time(*event.time), iso_time(watermark)), now());
    }
    const auto reply =
        server.post("/v1/streams/s?partition=" + partition, scenario.one_in(2) ? as_json(events) : as_csv(events));
    EXPECT_EQ(reply.at("accepted").as_int64(), counts[Verdict::accepted]);
    EXPECT_EQ(reply.at("duplicates").as_int64(), counts[Verdict::duplicate]);
    EXPECT_EQ(reply.at("rejected").as_int64(), counts[Verdict::rejected]);
  }

  void advance(int64_t to) {
    stream.advance(to);
    server.query(fmt::format("ADVANCE WATERMARK ON s TO TIMESTAMP '{}'", iso_time(to)));
  }

  void restart() {
    server.restart();
    if (client) client->reconnect(server.address());
    if (coarse_client) coarse_client->reconnect(server.address());
  }

  void compare() {
    // Changes that EVERY holds back are due a second after the last were published, and a statement looks at the clock.
    if (scenario.is_throttled) pass(1000);
    const std::vector<model::Group> rows = view.rows(view_watermark());
    const Lines shown = scenario.lines_of(unexpired(rows), true);
    ASSERT_EQ(server.query("SELECT * FROM v"), scenario.lines_of(unexpired(rows)));
    ASSERT_EQ(client->read_until(shown), shown);
    wait_for_sink();
    EXPECT_EQ(SqliteFile(server.folder() / "out.db").query("SELECT * FROM v_db"),
              in_sqlite_spelling(scenario.lines_of(rows)));

    if (!view_retention) {
      EXPECT_EQ(server.query("SELECT * FROM overall"), Lines{summary_of(rows)});
    }
    EXPECT_EQ(server.query("SELECT rows, duplicates, rejected FROM sys.streams"),
              Lines{fmt::format("{},{},{}", totals[Verdict::accepted], totals[Verdict::duplicate],
                                totals[Verdict::rejected])});
    if (!scenario.has_bounds()) return;
    EXPECT_EQ(server.query("SELECT * FROM coarse"), rollup_of(rows));
    if (scenario.by_arrival_time) return;
    EXPECT_EQ(server.query("SELECT id, ts, late_watermark FROM LATE(v)"), retained_late_rows());
  }

  void compare_when_all_has_closed() {
    advance(scenario.latest_time() + 100'000);
    pass(100'000);
    ASSERT_NO_FATAL_FAILURE(compare());
    if (!stream_retention) {
      EXPECT_EQ(server.query(scenario.select()), scenario.lines_of(view.rows(model::after_all)));
    }
    if (!scenario.has_bounds() || scenario.query.lateness == model::unbounded) return;
    EXPECT_EQ(server.query("SELECT state_bytes FROM sys.views WHERE name <> 'overall'"), (Lines{"0", "0"}));
    Lines coarse = rollup_of(view.rows(model::after_all));
    for (std::string& line : coarse) line += ",final";
    EXPECT_EQ(coarse_client->read_until(coarse), coarse);
  }

  Scenario scenario = make_scenario();
  int64_t partitions = scenario.between(1, 3);
  TestServer server{scenario.rig};
  std::unique_ptr<StrictClient> client;
  std::unique_ptr<StrictClient> coarse_client;

  model::Stream stream{scenario.rules};
  model::View view{scenario.query};
  std::map<Verdict, int64_t> totals;
  /// Each with its arrival time.
  std::vector<std::pair<std::string, int64_t>> late;

  std::optional<int64_t> stream_retention;
  std::optional<int64_t> view_retention;
};

TEST_P(LiveViews, EqualTheModelInSelectSubscriberAndSqlite) {
  take_steps(scenario.one_in(3) ? scenario.between(0, 8) : 0, false);
}

TEST_P(LiveViews, KeepTheirHistoryThroughTrimmingExpiryAndReplacement) {
  if (scenario.has_bounds()) stream_retention = 250 * scenario.between(1, 16);
  if (scenario.has_bounds() && scenario.one_in(2)) view_retention = 250 * scenario.between(0, 40);
  // A view that stores the rows of sessions cannot be replaced once its input is trimmed.
  take_steps(0, scenario.query.kind != Kind::session || !scenario.reads_window_bounds);
}

INSTANTIATE_TEST_SUITE_P(Seeded, LiveViews, seeds(144));

}  // namespace
}  // namespace weir::test
