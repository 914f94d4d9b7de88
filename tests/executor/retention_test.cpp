#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "executor/runtime/log_holds.h"
#include "planner/bind/ddl_binder.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr uintmax_t megabyte = 1'000'000;

class Retention : public testing::Test {
 protected:
  /// About a megabyte that does not compress.
  void send_megabyte(const std::string& stream) {
    std::string rows;
    for (int row = 0; row < 2000; ++row) {
      rows += fmt::format("{},", next_second++);
      for (int letter = 0; letter < 500; ++letter) rows += static_cast<char>('a' + random() % 26);
      rows += '\n';
    }
    weir.send(stream, rows);
  }

  void create_stream(const std::string& name, const std::string& option) {
    weir.query(fmt::format(
        "CREATE STREAM {} (ts TIMESTAMP(3), text STRING, WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's', {})", name,
        option));
  }

  uintmax_t bytes_after_checkpoint(const std::string& part) {
    weir.query("CHECKPOINT");
    weir.stop();
    uintmax_t bytes = 0;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(weir.folder() / "data" / part))
      bytes += entry.is_regular_file() ? entry.file_size() : 0;
    weir.restart();
    return bytes;
  }

  TestEngine weir{{.is_durable = true}};
  std::mt19937 random{1};
  int next_second = 0;
};

TEST_F(Retention, FreesTheDiskBesideAStreamThatIsKept) {
  create_stream("brief", "'retention' = '1 min'");
  create_stream("kept", "'retention' = 'off'");
  send_megabyte("kept");
  for (int count = 0; count < 5; ++count) send_megabyte("brief");
  EXPECT_GT(bytes_after_checkpoint("log"), 5 * megabyte);
  weir.clock().pass(std::chrono::minutes{1});
  EXPECT_LT(bytes_after_checkpoint("log"), 2 * megabyte);
  EXPECT_THAT(weir.query("SELECT COUNT(*) FROM kept; SELECT COUNT(*) FROM brief"), ElementsAre("2000", "0"));
  weir.query("DROP STREAM kept");
  EXPECT_LT(bytes_after_checkpoint("log"), megabyte / 4);
}

TEST_F(Retention, ACapBoundsTheLog) {
  create_stream("s", "'retention.bytes' = '2 MiB'");
  for (int count = 0; count < 8; ++count) send_megabyte("s");
  EXPECT_LT(bytes_after_checkpoint("log"), 3 * megabyte);
}

TEST_F(Retention, ExpiredAndDroppedViewsFreeTheDisk) {
  create_stream("s", "'retention' = 'off'");
  weir.query("CREATE MATERIALIZED VIEW brief WITH ('retention' = '1 d') AS SELECT * FROM s");
  for (int count = 0; count < 3; ++count) send_megabyte("s");
  EXPECT_GT(bytes_after_checkpoint("state"), 2 * megabyte);
  weir.query("ADVANCE WATERMARK ON s TO TIMESTAMP '1970-02-01 00:00:00'");
  EXPECT_LT(bytes_after_checkpoint("state"), megabyte / 4);
  weir.query("CREATE MATERIALIZED VIEW whole AS SELECT * FROM s; CHECKPOINT; DROP VIEW whole");
  EXPECT_LT(bytes_after_checkpoint("state"), megabyte / 4);
}

TEST_F(Retention, AViewIsReplayedFromRowsThatWereTrimmedSince) {
  create_stream("s", "'retention' = '1 min'");
  weir.query("INSERT INTO s VALUES (1, 'a'); CHECKPOINT; CREATE MATERIALIZED VIEW n AS SELECT COUNT(*) FROM s");
  weir.clock().pass(std::chrono::minutes{1});
  EXPECT_THAT(weir.query("SELECT COUNT(*) FROM s"), ElementsAre("0"));
  weir.restart();
  EXPECT_THAT(weir.query("SELECT * FROM n"), ElementsAre("1"));
}

TEST_F(Retention, ATrimmedLogWithoutItsCheckpointIsRefused) {
  create_stream("s", "'retention.bytes' = '1'");
  weir.query("INSERT INTO s VALUES (1, 'a'); CHECKPOINT");
  weir.stop();
  fs::remove_all(weir.folder() / "data" / "state");
  EXPECT_THAT([this] { weir.restart(); }, testing::ThrowsMessage<UserError>(HasSubstr("has been trimmed")));
}

/// Stops a query at its first rows, until it is let go.
class StalledReader final : public ResultReceiver {
 public:
  void begin(const ResultHeader& /*header*/) override {
    has_begun.set_value();
    may_go_on.get_future().wait();
  }
  void rows(std::span<const Batch> batches, TaskRunner& /*pool*/) override { count += count_rows(batches); }

  std::promise<void> has_begun;
  std::promise<void> may_go_on;
  size_t count = 0;
};

TEST(HeldRows, AQueryReadsAllOfItsCutWhateverIsTrimmedMeanwhile) {
  TestEngine weir({.is_durable = true});
  weir.query("CREATE STREAM s (v INT) WITH ('retention' = '1 min')");
  std::string rows;
  for (int row = 0; row < 70'000; ++row) rows += "1\n";
  weir.send("s", rows);
  weir.send("s", rows);
  const auto reader = std::make_shared<StalledReader>();
  wait_for<Settings>([&](Done<Settings> done) {
    weir.engine().execute({"SELECT * FROM s"}, reader, std::move(done));
    reader->has_begun.get_future().wait();
    weir.clock().pass(std::chrono::minutes{1});
    EXPECT_THAT(weir.query("CHECKPOINT; SELECT COUNT(*) FROM s"), ElementsAre("0"));
    reader->may_go_on.set_value();
  });
  EXPECT_EQ(reader->count, 140'000U);
}

TEST(HeldRows, AViewThatIsACapBehindHoldsUpIngestByName) {
  const auto entry = bind_entry({"CREATE STREAM s (v BIGINT) WITH ('retention.bytes' = '16')", "UTC", ""}, Catalog({}));
  Stream stream(std::make_shared<const StreamRules>(entry, Source{}, 1, Limits{}), StreamId{1}, 1, {});
  LogHolds holds;
  auto hold = holds.hold(stream, LogPosition{1}, "the view \"slow\"");
  const auto reader = holds.hold(stream, LogPosition{2});
  StreamUpdate update;
  update.batches = batches_of(entry->stream()->input, std::vector<std::vector<Value>>{{int64_t{1}}});
  stream.add(update, {LogPosition{2}, {}, {}, {}});
  EXPECT_FALSE(holds.refusal_for(stream));
  stream.add(update, {LogPosition{3}, {}, {}, {}});
  EXPECT_THAT(holds.refusal_for(stream).value().what(), HasSubstr("the view \"slow\" still needs"));
  hold.reset();
  EXPECT_FALSE(holds.refusal_for(stream));
  LogNeeds needs{LogPosition{3}, {}};
  holds.add_to(needs);
  EXPECT_EQ(needs.first_of(stream.id), LogPosition{2});
}

}  // namespace
}  // namespace weir::test
