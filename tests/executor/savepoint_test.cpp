#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>
#include <thread>

#include "executor/column/bytes.h"
#include "tests/support/edited_savepoint.h"
#include "tests/support/eventually.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/sqlite_file.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view schema =
    "CREATE STREAM s (id INT, v BIGINT) WITH ('dedup.key' = 'id', 'dedup.retention' = '1 d');"
    "CREATE MATERIALIZED VIEW total AS SELECT SUM(v) AS total FROM s;";

class Savepoints : public testing::Test {
 protected:
  Savepoints() { weir.query(std::string(schema) + "INSERT INTO s VALUES (1, 1), (2, 2)"); }

  Lines sums() { return weir.query("SELECT * FROM total; SELECT SUM(v) FROM s"); }

  FaultyDisk disk;
  TestEngine weir{{.is_durable = true, .disk = &disk}};
};

TEST_F(Savepoints, HoldRowsStateDedupKeysAndReceipts) {
  weir.send({.stream = "s", .body = "3,4", .idempotency_key = "k"});
  weir.query("CREATE SAVEPOINT 'saved'; INSERT INTO s VALUES (4, 8)");
  weir.restore("saved", 3);
  EXPECT_EQ(weir.send({.stream = "s", .body = "3,4", .idempotency_key = "k"}).accepted, 1U);
  EXPECT_EQ(weir.send("s", "1,1\n4,16").duplicates, 1U);
  weir.restart();
  EXPECT_THAT(sums(), ElementsAre("23", "23"));
}

TEST_F(Savepoints, AreOneCutWhileIngestGoesOn) {
  std::jthread sender([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) weir.send("s", ",1");
  });
  for (const char* name : {"a", "b", "c"}) {
    const Lines before = sums();
    ASSERT_TRUE(eventually([&] { return sums() != before; }));
    weir.query(std::string("CREATE SAVEPOINT '") + name + "'");
  }
  sender = {};
  for (const char* name : {"a", "b", "c"}) {
    weir.restore(name);
    EXPECT_EQ(sums().at(0), sums().at(1));
  }
}

TEST_F(Savepoints, ASinkThatIsAheadStaysHeldWhenTheServerPassesItsPosition) {
  weir.query(
      "CREATE SINK copy AS SELECT v FROM s WITH ('connector' = 'sqlite', 'path' = 'out.db');"
      "CREATE SAVEPOINT 'saved'; INSERT INTO s VALUES (3, 4)");
  weir.wait_for_sinks();
  weir.restore("saved");
  weir.query("INSERT INTO s VALUES (4, 8); INSERT INTO s VALUES (5, 9)");
  weir.restart();
  EXPECT_TRUE(eventually([this] { return weir.query("SELECT status FROM sys.sinks") == Lines{"held"}; }));
  EXPECT_THAT(SqliteFile(weir.folder() / "out.db").query("SELECT * FROM copy"), ElementsAre("1", "2", "4"));
  weir.query("ALTER SINK copy SET ('existing-rows' = 'delete')");
  EXPECT_THAT(SqliteFile(weir.folder() / "out.db").query("SELECT * FROM copy"), ElementsAre("1", "2", "8", "9"));
}

TEST_F(Savepoints, OverwriteNothingAndStayInBounds) {
  weir.folder().write("mine/notes", "text");
  EXPECT_THAT(weir.error_of("CREATE SAVEPOINT 'mine'"), HasSubstr("already exists"));
  EXPECT_THAT(weir.error_of("CREATE SAVEPOINT '../elsewhere'"), HasSubstr("--files"));
  EXPECT_THAT(weir.error_of("CREATE SAVEPOINT 'data/inside'"), HasSubstr("data folder"));
  weir.query("CREATE SAVEPOINT 'saved/'");
  const EngineOptions into_used_folder{.data_folder = weir.folder() / "mine", .restore_from = weir.folder() / "saved"};
  EXPECT_THAT([&] { Engine{into_used_folder}; }, ThrowsMessage<UserError>(HasSubstr("is not empty")));
}

TEST_F(Savepoints, OneThatFailsLeavesNothing) {
  int64_t operation = 0;
  for (;; ++operation) {
    disk.fail_at(operation, FaultyDisk::Fault::one_failure);
    if (!weir.run("CREATE SAVEPOINT 'all/saved'").error) break;
    EXPECT_TRUE(fs::is_empty(weir.folder() / "all"));
  }
  EXPECT_GT(operation, 0);
  disk.fail_at(INT64_MAX, FaultyDisk::Fault::one_failure);
  weir.restore("all/saved");
  EXPECT_THAT(sums(), ElementsAre("3", "3"));
}

TEST_F(Savepoints, ARestoreThatIsCutShortIsNeverTakenForData) {
  weir.query("CREATE SAVEPOINT 'saved'");
  disk.fail_at(12, FaultyDisk::Fault::power_cut);
  EXPECT_THROW(weir.restore("saved"), UserError);
  std::mt19937 random(1);
  disk.reboot(random);
  EXPECT_THAT([this] { weir.restart(); }, ThrowsMessage<UserError>(HasSubstr("cut short")));
  EXPECT_NO_THROW(Engine({.data_folder = weir.folder() / "data",
                          .restore_from = weir.folder() / "saved",
                          .clock = std::make_shared<ManualClock>()}));
  weir.restart();
  EXPECT_THAT(sums(), ElementsAre("3", "3"));
}

TEST_F(Savepoints, AFlippedBitAnywhereIsRefusedByName) {
  weir.query("CREATE SAVEPOINT 'saved'");
  for (const std::string name : {"MANIFEST", "records"}) {
    const std::string whole = read_file(weir.folder() / "saved" / name);
    for (size_t place = 0; place < whole.size(); ++place) {
      std::string damaged = whole;
      damaged[place] = static_cast<char>(damaged[place] ^ (1 << place % 8));
      weir.folder().write("saved/" + name, damaged);
      ASSERT_THAT([this] { weir.restore("saved"); }, ThrowsMessage<UserError>(HasSubstr(name + " is damaged")));
    }
    weir.folder().write("saved/" + name, whole);
  }
}

TEST_F(Savepoints, OneWithStateThatNoOwnerCouldHaveWrittenIsRefused) {
  weir.query("CREATE SAVEPOINT 'sound'");
  for (const std::string& key : {std::string("o"), std::string("oa"), 'o' + std::string(20, '\xFF')}) {
    fs::remove_all(weir.folder() / "edited");
    fs::copy(weir.folder() / "sound", weir.folder() / "edited");
    edit_records(weir.folder() / "edited", [&key](SavepointRecords& records) { records[key] = "x"; });
    EXPECT_THAT([this] { weir.restore("edited"); }, ThrowsMessage<UserError>(HasSubstr("savepoint")));
  }
}

TEST_F(Savepoints, ANewerFormatIsRefused) {
  const std::string text = "Weir savepoint, format 99\n";
  weir.folder().write("saved/MANIFEST", fmt::format("{}end {:016x}\n", text, hash_bytes(text)));
  EXPECT_THAT([this] { weir.restore("saved"); }, ThrowsMessage<UserError>(HasSubstr("newer Weir, in format 99")));
}

TEST(SavepointsOfOtherKinds, AScriptWithNoDataFolderCanTakeOne) {
  TestEngine script;
  script.query(std::string(schema) + "INSERT INTO s VALUES (1, 5); CREATE SAVEPOINT 'saved'");
  TestEngine server({.is_durable = true});
  server.restore(script.folder() / "saved");
  EXPECT_THAT(server.query("INSERT INTO s VALUES (1, 5), (2, 1); SELECT * FROM total"), ElementsAre("6"));
}

TEST(SavepointsOfOtherKinds, ScheduledOnesKeepTheLatestThree) {
  const TempFolder folder;
  const auto clock = std::make_shared<ManualClock>();
  const Engine engine({.savepoint_folder = folder.path(), .savepoint_interval = std::chrono::hours{1}, .clock = clock});
  std::set<fs::path> seen;
  std::set<fs::path> present;
  EXPECT_TRUE(eventually([&] {
    clock->pass(std::chrono::hours{1});
    present.clear();
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.path())) {
      if (entry.path().filename().string().starts_with("scheduled-")) present.insert(entry);
    }
    seen.insert(present.begin(), present.end());
    return seen.size() >= 5 && present == std::set(std::prev(seen.end(), 3), seen.end());
  }));
}

}  // namespace
}  // namespace weir::test
