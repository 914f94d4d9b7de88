// One client cannot hurt another. The queries here would run for days, so a test that ends has not waited for them.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <future>

#include "tests/support/eventually.h"
#include "tests/support/next_event.h"
#include "tests/support/packing.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::ThrowsMessage;

std::string keys_and_times(int count) {
  std::string rows;
  for (int key = 0; key < count; ++key) rows += fmt::format("{0},{0}\n", key);
  return rows;
}

constexpr const char* endless_join = "SELECT COUNT(*) FROM v a, v b, v c WHERE a.k + b.k <> c.k";

class Sharing : public testing::Test {
 protected:
  Sharing() {
    weir.query(
        "CREATE STREAM s (k INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');"
        "CREATE MATERIALIZED VIEW v AS SELECT k, COUNT(*) AS n FROM s GROUP BY k;"
        "CREATE STREAM other (k INT); CREATE MATERIALIZED VIEW total AS SELECT SUM(k) FROM other");
  }

  /// Starts a script, and gives the text of its error.
  std::future<std::string> start(const std::string& sql, const std::stop_token& cancelled = {}) {
    const auto error = std::make_shared<std::promise<std::string>>();
    weir.engine().execute(
        {.sql = sql, .cancelled = cancelled}, std::make_shared<ResultReceiver>(),
        [error](const Outcome<Settings>& outcome) {
          error->set_value(std::holds_alternative<UserError>(outcome) ? std::get<UserError>(outcome).what() : "");
        });
    return error->get_future();
  }

  std::string id_of(const std::string& sql) {
    Lines ids;
    eventually([&] {
      return !(ids = weir.query("SELECT id FROM sys.queries WHERE sql = " + quoted_with('\'', sql))).empty();
    });
    return ids.at(0);
  }

  void expect_others_to_go_on() {
    const int before = std::atoi(weir.query("SELECT * FROM total").at(0).c_str());
    weir.send("other", "5");
    EXPECT_THAT(weir.query("CHECKPOINT; SELECT * FROM total"), ElementsAre(std::to_string(before + 5)));
    EXPECT_FALSE(weir.engine().trouble());
  }

  TestEngine weir{{.is_durable = true, .memory_bytes = size_t{64} << 20U}};
};

class EndlessSelect : public Sharing, public testing::WithParamInterface<const char*> {
 protected:
  EndlessSelect() {
    weir.send("s", keys_and_times(30'000));
    error = start(GetParam(), client.get_token());
    id = id_of(GetParam());
    expect_others_to_go_on();
  }

  std::stop_source client;
  std::future<std::string> error;
  std::string id;
};

TEST_P(EndlessSelect, EndsAtCancel) {
  weir.query("CANCEL " + id);
  EXPECT_THAT(error.get(), HasSubstr("CANCEL " + id));
  EXPECT_THAT(weir.error_of("CANCEL " + id), HasSubstr("no statement or subscription with the id " + id));
}

TEST_P(EndlessSelect, EndsWhenItsClientLeaves) {
  client.request_stop();
  EXPECT_THAT(error.get(), HasSubstr("cancelled"));
}

TEST_P(EndlessSelect, EndsAtADrop) {
  weir.query("DROP STREAM s CASCADE");
  EXPECT_THAT(error.get(), HasSubstr("was dropped"));
}

TEST_P(EndlessSelect, EndsWithTheServer) {
  weir.stop();
  EXPECT_THAT(error.get(), HasSubstr("stopping"));
}

INSTANTIATE_TEST_SUITE_P(Kinds, EndlessSelect,
                         testing::Values(endless_join,
                                         "SELECT MAX(MD5(REPEAT(CAST(a.k + b.k AS STRING), 1000000))) FROM s a, s b",
                                         "SELECT COUNT(*) FROM HOP(TABLE s, DESCRIPTOR(ts), INTERVAL '1' SECOND, "
                                         "INTERVAL '1' DAY) GROUP BY k, window_start, window_end"));

TEST_F(Sharing, ASubscriptionsQueryFallsBehindAlone) {
  const auto subscription = weir.subscribe({.sql = endless_join, .is_read_only = true});
  const auto beside = weir.subscribe({.sql = "SELECT SUM(n) FROM v"});
  next_of<Subscription::Ready>(*beside);
  weir.send("s", keys_and_times(30'000));
  EXPECT_EQ(next_changes(*beside)->batches[0].columns[0]->values<int64_t>()[0], 30'000);
  expect_others_to_go_on();
  weir.query("CANCEL " + id_of(endless_join));
  EXPECT_THAT(next_of<UserError>(*subscription).what(), HasSubstr("CANCEL"));
}

TEST_F(Sharing, AQueryThatIsStillCatchingUpEndsAtADrop) {
  weir.send("s", keys_and_times(30'000));
  auto subscribing = std::async(std::launch::async, [&] { weir.subscribe({.sql = endless_join}); });
  id_of(endless_join);
  expect_others_to_go_on();
  weir.query("DROP VIEW v");
  EXPECT_THAT([&] { subscribing.get(); }, ThrowsMessage<UserError>(HasSubstr("was dropped")));
}

TEST_F(Sharing, ASubscriberWhoseSnapshotIsCutShortGetsNoChangesToTheRowsThatItLacks) {
  weir.send("s", "1,1\n");
  const auto subscription = weir.subscribe({.view = "v"});
  weir.send("s", "1,2\n");
  weir.query("DROP VIEW v");
  next_of<Subscription::Reset>(*subscription);
  std::optional<Subscription::Event> event;
  ASSERT_TRUE(eventually([&] { return (event = subscription->poll()).has_value(); }));
  ASSERT_TRUE(std::holds_alternative<UserError>(event.value()));
  EXPECT_THAT(std::get<UserError>(event.value()).what(), HasSubstr("was dropped"));
}

TEST_F(Sharing, AQueryThatFallsBehindAStreamCatchesUpFromTheLog) {
  weir.query("CREATE STREAM wide (text STRING)");
  const auto subscription = weir.subscribe(
      {.sql = "SELECT COUNT(*), MAX(MD5(REPEAT(text, n))) FROM wide, (VALUES (10)) AS t (n)", .from_now = true});
  next_of<Subscription::Ready>(*subscription);
  for (int request = 0; request < 30; ++request) weir.send("wide", repeated(std::string(1000, 'x') + '\n', 500));
  int64_t count = 0;
  while (count < 15'000) count = next_changes(*subscription)->batches[0].columns[0]->values<int64_t>()[0];
  EXPECT_EQ(count, 15'000);
}

TEST_F(Sharing, EqualSubscriptionsShareTheirChanges) {
  Settings tokyo;
  tokyo.zone = TimeZone::find("Asia/Tokyo").value();
  const std::string query = "SELECT SUM(n) FROM v";
  const std::array subscriptions{weir.subscribe({.view = "v"}), weir.subscribe({.view = "v", .settings = tokyo}),
                                 weir.subscribe({.sql = query}), weir.subscribe({.sql = query})};
  for (const auto& subscription : subscriptions) next_of<Subscription::Ready>(*subscription);
  weir.send("s", "1,1");
  EXPECT_EQ(next_changes(*subscriptions[0]), next_changes(*subscriptions[1]));
  EXPECT_EQ(next_changes(*subscriptions[2]), next_changes(*subscriptions[3]));

  weir.query("CANCEL " + id_of(query));
  next_of<UserError>(*subscriptions[2]);
  weir.send("s", "1,1");
  EXPECT_EQ(next_changes(*subscriptions[3])->batches[0].columns[0]->values<int64_t>()[0], 2);
}

TEST_F(Sharing, ASubscriberOfASharedQueryStartsWithAllThatWasAcknowledged) {
  const std::string slow = "SELECT COUNT(*), MAX(MD5(REPEAT(CAST(k AS STRING), 4000000))) FROM other";
  const auto first = weir.subscribe({.sql = slow});
  for (int request = 0; request < 20; ++request) weir.send("other", "1");
  const auto second = weir.subscribe({.sql = slow});
  EXPECT_EQ(next_of<Subscription::Changes>(*second).set->batches[0].columns[0]->values<int64_t>()[0], 20);
}

TEST(Checkpoints, EndWhileRepeatedRequestsSpillTheirDedupKeys) {
  TestEngine weir({.is_durable = true, .memory_bytes = 1});
  weir.query("CREATE STREAM s (id INT) WITH ('dedup.key' = 'id', 'dedup.retention' = '1 d')");
  constexpr int requests = 200;
  auto sending = std::async(std::launch::async, [&] {
    for (int id = 0; id < requests; ++id) {
      const IngestRequest request{.stream = "s", .body = std::to_string(id), .idempotency_key = std::to_string(id)};
      weir.engine().ingest(request, [](const Outcome<IngestReply>&) {});
      EXPECT_EQ(weir.send(request).accepted, 1U);
    }
  });
  while (sending.wait_for(std::chrono::seconds{0}) == std::future_status::timeout) weir.query("CHECKPOINT");
  sending.get();
  weir.restart();
  EXPECT_EQ(weir.send("s", "7").duplicates, 1U);
  EXPECT_THAT(weir.query("SELECT COUNT(*) FROM s"), ElementsAre(std::to_string(requests)));
}

TEST_F(Sharing, ALaterSubscriberDoesNotGetRowsThatHaveBeenTrimmed) {
  weir.query("ALTER STREAM other SET ('retention' = '1 min')");
  weir.send("other", "1\n2");
  const auto count_seen = [](Subscription& subscription) {
    return next_of<Subscription::Changes>(subscription).set->batches[0].columns[0]->values<int64_t>()[0];
  };
  const auto first = weir.subscribe({.sql = "SELECT COUNT(*) FROM other"});
  EXPECT_EQ(count_seen(*first), 2);
  weir.clock().pass(std::chrono::minutes{2});
  EXPECT_EQ(count_seen(*weir.subscribe({.sql = "SELECT COUNT(*) FROM other"})), 0);
}

TEST_F(Sharing, SysQueriesHidesSecretsAndCountsRows) {
  weir.send("s", keys_and_times(3));
  const auto subscription = weir.subscribe({.view = "v"});
  next_of<Subscription::Ready>(*subscription);
  EXPECT_THAT(weir.query("SELECT sql, `rows` FROM sys.queries WHERE sql LIKE 'SUBSCRIBE%'"),
              ElementsAre("SUBSCRIBE v,3"));

  const auto endless = start(fmt::format(
      "CREATE SINK hook WITH ('connector' = 'webhook', 'url' = 'http://user:sesame@127.0.0.1:1/') AS "
      "SELECT COUNT(*) FROM HOP(TABLE s, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '1' DAY) a, "
      "HOP(TABLE s, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '1' DAY) b WHERE a.window_end <> b.window_start"));
  Lines listed;
  ASSERT_TRUE(eventually(
      [&] { return !(listed = weir.query("SELECT sql FROM sys.queries WHERE sql LIKE 'CREATE%'")).empty(); }));
  EXPECT_THAT(listed[0], AllOf(HasSubstr("webhook"), Not(HasSubstr("sesame"))));
  weir.restart();
  EXPECT_THAT(weir.query("SHOW SINKS"), IsEmpty());
}

TEST_F(Sharing, AViewThatCannotKeepUpIsNamedAndCanBeDropped) {
  weir.rig().timeout = std::chrono::milliseconds{100};
  weir.restart();
  weir.query(std::string("CREATE MATERIALIZED VIEW runaway AS ") + endless_join);
  weir.send("s", keys_and_times(30'000));
  // Rows are acknowledged until too many are waiting.
  const std::string many = repeated("1\n", 100'000);
  int64_t acknowledged = 0;
  const auto flood = [&] {
    for (; acknowledged < 10'000'000; acknowledged += 100'000) weir.send("other", many);
  };
  EXPECT_THAT(flood, ThrowsMessage<UserError>(HasSubstr("the view \"runaway\"")));
  EXPECT_GT(acknowledged, 0);
  EXPECT_THAT(weir.engine().trouble().value().what(), HasSubstr("runaway"));
  EXPECT_THAT(weir.query("SELECT COUNT(*) FROM sys.queries"), ElementsAre("1"));

  weir.query("DROP VIEW runaway");
  EXPECT_THAT(weir.query("SELECT * FROM total"), ElementsAre(std::to_string(acknowledged)));
  // The replay is told not to run that epoch again. On a busy machine, the other view needs more time for its own.
  weir.rig().timeout = Rig{}.timeout;
  weir.restart();
  EXPECT_THAT(weir.query("SELECT * FROM total"), ElementsAre(std::to_string(acknowledged)));
}

TEST_F(Sharing, AWriteWaitsForASlowUpdateOnlyUntilTheTimeout) {
  weir.rig().timeout = std::chrono::milliseconds{500};
  weir.restart();
  weir.send("s", keys_and_times(30'000));
  weir.query("CREATE TABLE t (id INT PRIMARY KEY, n BIGINT); INSERT INTO t VALUES (1, 1)");
  const std::string update = fmt::format("UPDATE t SET n = ({})", endless_join);
  auto error = start(update);
  const std::string id = id_of(update);
  int stored = 0;
  const auto send_until_refused = [&] {
    for (; stored < 100'000; ++stored) weir.send("t", fmt::format("{},0", stored + 2));
  };
  EXPECT_THAT(send_until_refused, ThrowsMessage<UserError>(HasSubstr("writes to \"t\" are waiting")));
  weir.query("CANCEL " + id);
  EXPECT_THAT(error.get(), HasSubstr("CANCEL"));
  weir.send("t", "0,0");
  EXPECT_THAT(weir.query("SELECT COUNT(*) FROM t"), ElementsAre(std::to_string(stored + 2)));
}

TEST_F(Sharing, AViewThatIsLostInACommitDoesNotKeepTheServerFromStarting) {
  weir.query(std::string("CREATE MATERIALIZED VIEW runaway AS ") + endless_join);
  weir.send("s", keys_and_times(5000));
  weir.send("other", "5");
  weir.rig().timeout = std::chrono::seconds{2};
  weir.restart();
  EXPECT_THAT(weir.error_of("SELECT * FROM runaway"), HasSubstr("--timeout"));
  EXPECT_THAT(weir.query("DROP VIEW runaway; CHECKPOINT; SELECT * FROM total; SELECT COUNT(*) FROM v"),
              ElementsAre("5", "5000"));
}

TEST_F(Sharing, ADropEndsTheBuildingOfAViewThatReadsIt) {
  weir.send("s", keys_and_times(30'000));
  const std::string create =
      "CREATE MATERIALIZED VIEW runaway AS SELECT COUNT(DISTINCT a.k * 100000 + b.k + c.k) FROM s a, s b, s c";
  auto error = start(create);
  id_of(create);
  // It is ended either while it reads, or because the stream is no longer there.
  weir.query("DROP STREAM s CASCADE");
  EXPECT_THAT(error.get(), HasSubstr("\"s\""));
}

TEST_F(Sharing, AQueryInTheMiddleOfAJoinShowsItsMemory) {
  weir.send("s", keys_and_times(30'000));
  const auto error = start("SELECT COUNT(DISTINCT a.k * 100000 + b.k) FROM s a, s b");
  EXPECT_TRUE(
      eventually([&] { return !weir.query("SELECT id FROM sys.queries WHERE memory_bytes > 20000000").empty(); }));
}

TEST_F(Sharing, AReplayAgreesOnWhichViewsHavePassedTheirLimit) {
  const std::string statuses = "SELECT status FROM sys.views WHERE name = 'v'";
  weir.send("s", keys_and_times(1000));
  weir.rig().state_limit = 100'000;
  weir.restart();
  EXPECT_THAT(weir.query(statuses), ElementsAre("running"));

  weir.send("s", "1,1");
  EXPECT_THAT(weir.query(statuses), ElementsAre("failed"));
  weir.rig().state_limit = UINT64_MAX;
  weir.restart();
  EXPECT_THAT(weir.query(statuses), ElementsAre("failed"));
  EXPECT_THAT(weir.error_of("SELECT * FROM v"), HasSubstr("state-limit"));
}

/// Takes nothing until its statement is cancelled.
class StalledClient final : public ResultReceiver {
 public:
  explicit StalledClient(std::atomic<size_t>& stalled) : stalled_(stalled) {}

  void begin(const ResultHeader& header) override {
    std::promise<void> cancelled;
    const std::stop_callback wake(header.cancelled, [&] { cancelled.set_value(); });
    ++stalled_;
    cancelled.get_future().wait();
  }

 private:
  std::atomic<size_t>& stalled_;
};

TEST_F(Sharing, StalledSelectsLeaveRoomForOtherStatements) {
  constexpr size_t limit = 256;
  weir.send("s", "1,1");
  std::atomic<size_t> stalled = 0;
  for (size_t count = 0; count < limit; ++count)
    weir.engine().execute({"SELECT * FROM v"}, std::make_shared<StalledClient>(stalled),
                          [](const Outcome<Settings>&) {});
  EXPECT_TRUE(eventually([&] { return stalled == limit; }));
  EXPECT_THAT(weir.error_of("SELECT * FROM total"), HasSubstr("256 queries at once (--memory)"));
  weir.query("INSERT INTO other VALUES (3); CANCEL " + id_of("SELECT * FROM v"));
  EXPECT_TRUE(eventually([&] { return weir.run("SELECT * FROM total").rows == Lines{"3"}; }));
  weir.stop();
}

TEST_F(Sharing, TextThatCannotFitFailsOnlyItsQuery) {
  weir.send("s", "1,1");
  const std::string text = "REPEAT(CAST(k AS STRING), 16000000)";
  EXPECT_THAT(weir.error_of("SELECT " + repeated(text + ", ", 100) + "1 FROM s"), HasSubstr("--memory"));
  weir.send("s", keys_and_times(400));
  EXPECT_THAT(weir.error_of("SELECT LAG(REPEAT(CAST(k AS STRING), 300000)) OVER (ORDER BY k) FROM s"),
              HasSubstr("--memory"));
  expect_others_to_go_on();
}

}  // namespace
}  // namespace weir::test
