// What readers of a result see while it changes.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "executor/format/row_writer.h"
#include "tests/property/seeds.h"
#include "tests/support/strict_client.h"
#include "tests/support/test_server.h"

namespace weir::test {
namespace {

class Readers : public testing::TestWithParam<uint64_t> {
 protected:
  /// Time goes on, with some rows far behind it.
  std::string some_rows() {
    std::string rows;
    for (int row = 0; row < 30; ++row) {
      time += random() % 2;
      rows += fmt::format("{},{}\n", random() % 20, time - random() % (random() % 8 == 0 ? 60 : 2));
    }
    return rows;
  }

  std::mt19937_64 random{GetParam()};
  uint64_t time = 100;
};

constexpr const char* stream =
    "CREATE STREAM s (k INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');";

/// Calls `meanwhile` after each piece of the result.
class SlowReceiver final : public ResultReceiver {
 public:
  explicit SlowReceiver(std::function<void()> meanwhile) : meanwhile_(std::move(meanwhile)) {}

  void begin(const ResultHeader& header) override {
    writer_ = std::make_unique<RowWriter>(header.columns, header.zone);
  }
  void rows(std::span<const Batch> batches, TaskRunner& /*pool*/) override {
    for (const Batch& batch : batches) {
      for (const Row row : batch.rows()) writer_->append_csv(lines.emplace_back(), batch, row);
    }
    meanwhile_();
  }

  Lines lines;

 private:
  std::function<void()> meanwhile_;
  std::unique_ptr<RowWriter> writer_;
};

TEST_P(Readers, ASelectSeesAViewAsItWasWhenItBegan) {
  TestEngine weir({.batch_rows = 7, .memory_bytes = GetParam() % 4 == 0 ? size_t{40} << 10U : size_t{1} << 30U});
  weir.query(
      stream + std::string("CREATE MATERIALIZED VIEW v WITH ('retention' = '40 s') AS ") +
      std::array{"SELECT * FROM s",
                 "SELECT k, window_end, COUNT(*) FROM s GROUP BY k, SESSION(ts, INTERVAL '20' SECOND) EMIT CHANGES",
                 "SELECT k, window_end, COUNT(*) FROM s GROUP BY k, HOP(ts, INTERVAL '20' SECOND, INTERVAL '60' "
                 "SECOND) EMIT CHANGES"}
          .at(GetParam() % 3));
  for (int request = 0; request < 4; ++request) weir.send("s", some_rows());
  const Lines before = weir.query("SELECT * FROM v");
  ASSERT_GT(before.size(), 14U);
  const auto receiver = std::make_shared<SlowReceiver>([&] {
    weir.send("s", some_rows());
    if (random() % 10 == 0)
      weir.query("CREATE OR REPLACE MATERIALIZED VIEW v WITH ('discard-history' = 'true') AS SELECT 1");
  });
  wait_for<Settings>(
      [&](Done<Settings> done) { weir.engine().execute({"SELECT * FROM v"}, receiver, std::move(done)); });
  EXPECT_EQ(GetParam() % 3 == 0 ? receiver->lines : sorted(receiver->lines),
            GetParam() % 3 == 0 ? before : sorted(before));
}

TEST_P(Readers, ASelectOfALargeViewIsOneCutThroughChangesExpiryAndEviction) {
  TestEngine weir({.memory_bytes = GetParam() % 4 < 2 ? size_t{3} << 20U : size_t{1} << 30U});
  const bool keeps_order = GetParam() % 2 == 0;
  const auto view = [&](int filler_bytes) {
    return fmt::format(
        fmt::runtime(keeps_order ? "VIEW v WITH ('retention' = '150 s') AS SELECT k, ts, REPEAT('x', {}) FROM s"
                                 : "VIEW v AS SELECT k, MOD(UNIX_TIMESTAMP(CAST(ts AS STRING)), 30), COUNT(*), "
                                   "MAX(REPEAT('x', {})) FROM s GROUP BY 1, 2"),
        filler_bytes);
  };
  weir.query(stream + ("CREATE MATERIALIZED " + view(keeps_order ? 5000 : 1500)));
  for (int request = 0; request < 20; ++request) weir.send("s", some_rows());
  const Lines before = weir.query("SELECT * FROM v");
  ASSERT_GT(before.size() * before[0].size(), size_t{512} << 10U);

  const auto receiver = std::make_shared<SlowReceiver>([&] {
    for (uint64_t left = random() % 12; left > 0; --left) weir.send("s", some_rows());
    // These rows push the others out of a small memory.
    if (random() % 3 == 0)
      weir.query("CREATE MATERIALIZED VIEW IF NOT EXISTS ballast AS SELECT ts, REPEAT('y', 3000) FROM s");
    if (random() % 6 == 0) weir.query("CREATE OR REPLACE MATERIALIZED " + view(1));
  });
  wait_for<Settings>(
      [&](Done<Settings> done) { weir.engine().execute({"SELECT * FROM v"}, receiver, std::move(done)); });
  EXPECT_TRUE(keeps_order ? receiver->lines == before : sorted(receiver->lines) == sorted(before));
}

TEST_P(Readers, LastShowsWhatAFilterOnTheWatermarkWould) {
  TestServer server;
  const std::string query =
      fmt::format("SELECT k, window_end, COUNT(*) AS n FROM s GROUP BY k, {} ALLOWED LATENESS UNBOUNDED EMIT CHANGES",
                  GetParam() % 2 == 0 ? "SESSION(ts, INTERVAL '9' SECOND)" : "TUMBLE(ts, INTERVAL '7' SECOND)");
  server.query(stream + ("CREATE MATERIALIZED VIEW v AS " + query));
  server.post("/v1/streams/s", some_rows());
  const std::string target = GetParam() % 4 < 2 ? R"("view":"v")" : R"("sql":")" + query + '"';
  StrictClient client(server.address(), target + R"(,"last":"20 s")");
  for (int request = 0; request < 8; ++request) {
    server.post("/v1/streams/s", some_rows());
    if (request == 4) client.reconnect(server.address());
    Lines expected =
        server.query(fmt::format("SELECT * FROM v WHERE window_end >= CAST('{}' AS TIMESTAMP) - INTERVAL '20' SECOND",
                                 server.query("SELECT watermark FROM sys.streams").at(0)));
    for (std::string& line : expected) line += ",provisional";
    ASSERT_EQ(client.read_until(sorted(expected)), sorted(expected));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeded, Readers, seeds(24));

}  // namespace
}  // namespace weir::test
