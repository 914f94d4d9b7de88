#include <gmock/gmock.h>
#include <rocksdb/db.h>

#include <thread>

#include "parser/value/text.h"
#include "tests/support/eventually.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class DurableLog : public testing::Test {
 protected:
  DurableLog() { weir.query("CREATE STREAM s (v INT); CREATE MATERIALIZED VIEW total AS SELECT SUM(v) FROM s"); }

  FaultyDisk disk;
  TestEngine weir{{.is_durable = true, .disk = &disk}};
  fs::path log = weir.folder() / "data" / "log";
};

TEST_F(DurableLog, AFailedWriteIsNeitherAcknowledgedNorSeen) {
  weir.send("s", "1");
  disk.fail_at(0, FaultyDisk::Fault::power_cut);
  EXPECT_THAT([this] { weir.send("s", "2"); }, ThrowsMessage<UserError>(HasSubstr("the disk has failed")));
  EXPECT_THAT(weir.query("SELECT * FROM total; SELECT SUM(v) FROM s; SELECT rows FROM sys.streams"),
              ElementsAre("1", "1", "1"));
}

TEST_F(DurableLog, WritingResumesUnaidedAfterAFailure) {
  // The first operation is the write, and the second its sync.
  for (const int64_t operation : {0, 1}) {
    const IngestRequest request{.stream = "s", .body = "1", .idempotency_key = std::to_string(operation)};
    for (const bool is_definition : {false, true}) {
      disk.fail_at(operation, FaultyDisk::Fault::one_failure);
      EXPECT_ANY_THROW(is_definition ? void(weir.query("DROP VIEW total")) : void(weir.send(request)));
      EXPECT_TRUE(eventually([this] {
        weir.clock().pass(std::chrono::seconds{1});
        return !weir.run("INSERT INTO s VALUES (10)").error;
      }));
      weir.send(request);
    }
  }
  EXPECT_THAT(weir.query("SELECT * FROM total; SELECT SUM(v) FROM s"), ElementsAre("42", "42"));
  weir.restart();
  EXPECT_THAT(weir.query("SELECT * FROM total; SELECT SUM(v) FROM s"), ElementsAre("42", "42"));
}

TEST_F(DurableLog, RowsSentWhileTheirStreamIsAlteredAllCount) {
  std::jthread sender([this] {
    for (int request = 0; request < 100; ++request) weir.send("s", R"({"v": 1})");
  });
  for (int column = 0; column < 10; ++column) weir.query("ALTER STREAM s ADD c" + std::to_string(column) + " STRING");
  sender.join();
  weir.restart();
  EXPECT_THAT(weir.query("SELECT * FROM total; SELECT COUNT(*), COUNT(c9) FROM s"), ElementsAre("100", "100,0"));
}

TEST_F(DurableLog, LargeRequestsThatOverlapAreSeenAtOnceAndCountOnce) {
  std::string rows;
  for (int row = 0; row < 3000; ++row) rows += "1\n";
  std::vector<std::jthread> senders(4);
  for (std::jthread& sender : senders) {
    sender = std::jthread([&] {
      for (int request = 0; request < 30; ++request)
        EXPECT_EQ(weir.send({.stream = "s", .body = rows, .idempotency_key = std::to_string(request)}).accepted, 3000U);
    });
  }
  for (int request = 1; request <= 30; ++request) {
    weir.send("s", rows + "1000000\n");
    EXPECT_EQ(std::stoi(weir.query("SELECT * FROM total").at(0)) / 1'000'000, request);
  }
  senders.clear();
  weir.restart();
  EXPECT_THAT(weir.query("SELECT * FROM total; SELECT SUM(v) FROM s"), ElementsAre("30180000", "30180000"));
}

TEST_F(DurableLog, RequestsSideBySideEachCountOnce) {
  std::vector<std::jthread> senders(8);
  for (std::jthread& sender : senders) {
    sender = std::jthread([this] {
      for (int request = 0; request < 50; ++request) EXPECT_EQ(weir.send("s", "1\n2").accepted, 2U);
    });
  }
  weir.query("CREATE MATERIALIZED VIEW meanwhile AS SELECT COUNT(*) FROM s");
  senders.clear();
  EXPECT_THAT(weir.query("SELECT * FROM total; SELECT * FROM meanwhile"), ElementsAre("1200", "800"));
  weir.restart();
  EXPECT_THAT(weir.query("SELECT * FROM total; SELECT * FROM meanwhile"), ElementsAre("1200", "800"));
}

TEST_F(DurableLog, AViewKeepsTheRowsOfAFileThatIsGone) {
  weir.folder().write("in.csv", "1\n2\n");
  weir.query(
      "CREATE STREAM f (v INT) WITH ('connector' = 'filesystem', 'path' = 'in.csv'); CREATE MATERIALIZED VIEW kept AS "
      "SELECT SUM(v) FROM f");
  fs::remove(weir.folder() / "in.csv");
  weir.restart();
  EXPECT_THAT(weir.query("SELECT * FROM kept; SELECT COUNT(*) FROM f"), ElementsAre("3", "2"));
}

TEST_F(DurableLog, ASecondEngineOnTheFolderIsRefused) {
  EXPECT_THAT([this] { Engine({.data_folder = log.parent_path()}); },
              ThrowsMessage<UserError>(HasSubstr("another Weir server")));
}

TEST_F(DurableLog, ALostEndOfItsManifestIsRefused) {
  weir.query("INSERT INTO s VALUES (1); CREATE STREAM gone (v INT); INSERT INTO gone VALUES (1); DROP STREAM gone");
  weir.restart();
  weir.query("INSERT INTO s VALUES (2)");
  const fs::path manifest = log / trimmed(read_file(log / "CURRENT"));
  const uintmax_t size = fs::file_size(manifest);
  // Trimming moves the second row to a table file, which only the end of the manifest names.
  weir.query("CHECKPOINT; INSERT INTO s VALUES (4)");
  weir.stop();
  fs::resize_file(manifest, size);
  EXPECT_THAT([this] { weir.restart(); }, ThrowsMessage<UserError>(HasSubstr(manifest.filename())));
}

TEST_F(DurableLog, TheHighBitsAtTheEndOfATableFileAreRefusedByName) {
  weir.query("INSERT INTO s VALUES (1)");
  weir.restart();
  weir.stop();
  const auto files = std::vector<fs::path>(fs::directory_iterator(log), fs::directory_iterator());
  const fs::path table = *std::ranges::find(files, fs::path(".sst"), &fs::path::extension);
  const std::string whole = read_file(table);
  // RocksDB ends the file with a footer. Just before it is the block that says where the other blocks are.
  constexpr size_t footer_bytes = 53;
  for (size_t place = whole.size() - footer_bytes - 77; place < whole.size() - footer_bytes; ++place) {
    std::string damaged = whole;
    damaged[place] = static_cast<char>(damaged[place] ^ 0x80);
    weir.folder().write(table, damaged);
    EXPECT_THAT([this] { weir.restart(); }, ThrowsMessage<UserError>(HasSubstr(table.filename())));
  }
}

TEST_F(DurableLog, ANewerFormatIsRefused) {
  weir.stop();
  rocksdb::DB* opened = nullptr;
  ASSERT_TRUE(rocksdb::DB::Open({}, log, &opened).ok());
  ASSERT_TRUE(std::unique_ptr<rocksdb::DB>(opened)->Put({}, "m:version", "99").ok());
  EXPECT_THAT([this] { weir.restart(); }, ThrowsMessage<UserError>(HasSubstr("newer Weir")));
}

TEST_F(DurableLog, ANearlyFullDiskRefusesOnlyRowsAndOnlyForAWhile) {
  weir.send("s", "1");
  disk.free_bytes = 1 << 20;
  EXPECT_THAT([this] { weir.send("s", "2"); },
              testing::Throws<UserError>(testing::Property(&UserError::code, ErrorCode::disk_full)));
  EXPECT_THAT(weir.query("SELECT * FROM total; DROP VIEW total"), ElementsAre("1"));
  disk.free_bytes = UINT64_MAX;
  weir.send("s", "4");
  EXPECT_THAT(weir.query("SELECT SUM(v) FROM s"), ElementsAre("5"));
}

TEST_F(DurableLog, ALargeRequestMustFitBesideTheReserve) {
  weir.query("CREATE STREAM texts (t STRING)");
  std::string body;
  for (int row = 0; row < 24; ++row) body.append(size_t{1} << 20U, 'x') += '\n';
  disk.free_bytes = uint64_t{140} << 20U;
  EXPECT_THAT([&] { weir.send("texts", body); },
              testing::Throws<UserError>(testing::Property(&UserError::code, ErrorCode::disk_full)));
  EXPECT_EQ(weir.send("texts", "small").accepted, 1U);
  disk.free_bytes = uint64_t{200} << 20U;
  EXPECT_EQ(weir.send("texts", body).accepted, 24U);
}

TEST_F(DurableLog, AnIdempotencyKeyHoldsForADayAcrossRestarts) {
  std::vector<std::jthread> senders(8);
  for (std::jthread& sender : senders)
    sender = std::jthread(
        [this] { EXPECT_EQ(weir.send({.stream = "s", .body = "1\n2", .idempotency_key = "k"}).accepted, 2U); });
  senders.clear();
  weir.query("CHECKPOINT");
  weir.clock().pass(std::chrono::hours{24} - Duration{1});
  weir.restart();
  EXPECT_EQ(weir.send({.stream = "s", .body = "1\n2", .idempotency_key = "k"}).accepted, 2U);
  const auto send_another = [this] { weir.send({.stream = "s", .body = "4", .idempotency_key = "k"}); };
  EXPECT_THAT(send_another, ThrowsMessage<UserError>(HasSubstr("another request")));
  EXPECT_THAT(weir.query("SELECT * FROM total"), ElementsAre("3"));
  weir.clock().pass(Duration{1});
  send_another();
  EXPECT_THAT(weir.query("SELECT * FROM total"), ElementsAre("7"));
}

TEST_F(DurableLog, ACheckpointWritesOnlyWhatHasChanged) {
  std::string rows;
  for (int row = 0; row < 10'000; ++row) rows += std::to_string(row) + '\n';
  weir.query("CREATE MATERIALIZED VIEW counts AS SELECT v, COUNT(*) FROM s GROUP BY v");
  weir.send("s", rows);
  weir.query("CHECKPOINT; INSERT INTO s VALUES (1); CHECKPOINT; CHECKPOINT");
  EXPECT_THAT(weir.query("SELECT id, bytes > 100000, bytes < 4000 FROM sys.checkpoints"),
              ElementsAre("1,true,false", "2,false,true"));
}

}  // namespace
}  // namespace weir::test
