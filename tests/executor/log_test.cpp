#include <gmock/gmock.h>
#include <rocksdb/db.h>

#include <fstream>
#include <thread>

#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Watches the writes to RocksDB's write-ahead log, and can fail its syncs.
class WatchedEnv final : public rocksdb::EnvWrapper {
 public:
  WatchedEnv() : EnvWrapper(Default()) {}

  rocksdb::Status NewWritableFile(const std::string& name, std::unique_ptr<rocksdb::WritableFile>* file,
                                  const rocksdb::EnvOptions& options) override {
    rocksdb::Status status = target()->NewWritableFile(name, file, options);
    if (status.ok() && name.ends_with(".log")) *file = std::make_unique<File>(std::move(*file), *this);
    return status;
  }

  std::atomic<size_t> unsynced_bytes = 0;
  std::atomic<size_t> syncs = 0;
  std::atomic<bool> fails = false;

 private:
  class File final : public rocksdb::WritableFileWrapper {
   public:
    File(std::unique_ptr<WritableFile> file, WatchedEnv& env)
        : WritableFileWrapper(file.get()), file_(std::move(file)), env_(env) {}

    using WritableFileWrapper::Append;
    rocksdb::Status Append(const rocksdb::Slice& data) override {
      env_.unsynced_bytes += data.size();
      return file_->Append(data);
    }

    rocksdb::Status Sync() override {
      if (env_.fails) return rocksdb::Status::IOError("the disk has failed");
      env_.unsynced_bytes = 0;
      ++env_.syncs;
      return file_->Sync();
    }

   private:
    std::unique_ptr<WritableFile> file_;
    WatchedEnv& env_;
  };
};

class DurableLog : public testing::Test {
 protected:
  DurableLog() { weir.query("CREATE STREAM s (v INT); CREATE MATERIALIZED VIEW total AS SELECT SUM(v) FROM s"); }

  WatchedEnv env;
  TestEngine weir{{.is_durable = true, .log_env = &env}};
  fs::path log = weir.folder() / "data" / "log";
};

TEST_F(DurableLog, RowsAreSyncedBeforeTheyAreAcknowledged) {
  const size_t before = env.syncs;
  weir.send("s", "1");
  EXPECT_EQ(env.syncs, before + 1);
  EXPECT_EQ(env.unsynced_bytes, 0U);
}

TEST_F(DurableLog, AFailedSyncIsNeitherAcknowledgedNorSeen) {
  weir.send("s", "1");
  env.fails = true;
  EXPECT_THAT([this] { weir.send("s", "2"); }, ThrowsMessage<UserError>(HasSubstr("the disk has failed")));
  EXPECT_THAT(weir.query("SELECT * FROM total; SELECT SUM(v) FROM s; SELECT rows FROM sys.streams"),
              ElementsAre("1", "1", "1"));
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

TEST_F(DurableLog, ANewerFormatIsRefused) {
  weir.stop();
  rocksdb::DB* opened = nullptr;
  ASSERT_TRUE(rocksdb::DB::Open({}, log, &opened).ok());
  ASSERT_TRUE(std::unique_ptr<rocksdb::DB>(opened)->Put({}, "m:version", "99").ok());
  EXPECT_THAT([this] { weir.restart(); }, ThrowsMessage<UserError>(HasSubstr("newer Weir")));
}

TEST_F(DurableLog, ADamagedByteIsRefusedRatherThanCutTheHistoryShort) {
  for (int request = 0; request < 20; ++request) weir.send("s", "1");
  weir.stop();
  for (const fs::directory_entry& entry : fs::directory_iterator(log)) {
    if (entry.path().extension() != ".log") continue;
    std::string bytes = read_file(entry.path());
    bytes.at(bytes.find("CREATE MATERIALIZED")) ^= 1;
    std::ofstream(entry.path(), std::ios::binary) << bytes;
  }
  EXPECT_THAT([this] { weir.restart(); }, ThrowsMessage<UserError>(HasSubstr(log.string())));
}

}  // namespace
}  // namespace weir::test
