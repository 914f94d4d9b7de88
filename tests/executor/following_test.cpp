#include <gmock/gmock.h>

#include <fstream>
#include <random>

#include "tests/support/eventually.h"
#include "tests/support/packing.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class Following : public testing::Test {
 protected:
  Answer follow(const std::string& path, const std::string& columns = "n INT") {
    return weir.run("CREATE STREAM s (" + columns + ") WITH ('connector' = 'filesystem', 'path' = '" + path +
                    "', 'source.monitor-interval' = '5 ms')");
  }

  void append(const std::string& name, const std::string& text) {
    fs::create_directories((weir.folder() / name).parent_path());
    std::ofstream(weir.folder() / name, std::ios::app | std::ios::binary) << text;
  }
  void rename(const std::string& from, const std::string& to) { fs::rename(weir.folder() / from, weir.folder() / to); }

  /// As `gzip` does it: the archive grows beside its original, which then goes.
  void compress(const std::string& name) {
    const std::string packed = gzip(read_file(weir.folder() / name));
    append(name + ".gz", packed.substr(0, packed.size() / 2));
    append(name + ".gz", packed.substr(packed.size() / 2));
    fs::remove(weir.folder() / name);
  }

  /// The rows once there are `count`. A row that is read twice shows in this or the next call.
  Lines rows(size_t count) {
    eventually([&] { return weir.query("SELECT n FROM s").size() >= count; });
    return weir.query("SELECT n FROM s ORDER BY n");
  }

  TestEngine weir{{.is_durable = true}};
};

TEST_F(Following, TakesNewFilesAndWaitsForAnUnfinishedLine) {
  append("in/a.csv", "n\n1\n2");
  follow("in");
  EXPECT_THAT(weir.query("SELECT * FROM s"), ElementsAre("1"));
  append("in/b.json", "{\"n\":3}\n{\"n\":");
  EXPECT_THAT(rows(2), ElementsAre("1", "3"));
  weir.restart();
  append("in/a.csv", "0\n");
  append("in/b.json", "4}\n");
  EXPECT_THAT(rows(4), ElementsAre("1", "3", "4", "20"));
  EXPECT_THAT(weir.query("SELECT rejected FROM sys.streams"), ElementsAre("0"));
}

TEST_F(Following, KeepsTheHeaderAcrossARestartAndASavepoint) {
  append("a.csv", "other;n\nx;1\n");
  follow("a.csv");
  weir.query("CREATE SAVEPOINT 'saved'");
  append("a.csv", "y;2\n");
  EXPECT_THAT(rows(2), ElementsAre("1", "2"));
  weir.restore("saved");
  EXPECT_THAT(rows(2), ElementsAre("1", "2"));
  weir.query("CHECKPOINT");
  weir.restart();
  append("a.csv", "z;3\n");
  EXPECT_THAT(rows(3), ElementsAre("1", "2", "3"));
}

TEST_F(Following, ReadsTheRestOfALogThatWasRotatedAndPackedWhileItWasDown) {
  append("app.log", "1\n");
  follow("app.log");
  weir.stop();
  append("app.log", "2\n");
  rename("app.log", "app.log.1");
  compress("app.log.1");
  append("app.log", "3\n");
  weir.restart();
  EXPECT_THAT(rows(3), ElementsAre("1", "2", "3"));
}

TEST_F(Following, StartsATruncatedFileAgainEvenIfItHasGrownPastTheOffset) {
  append("app.log", "1\n2\n");
  follow("app.log");
  weir.stop();
  weir.folder().write("app.log", "3\n4\n5\n");
  weir.restart();
  EXPECT_THAT(rows(5), ElementsAre("1", "2", "3", "4", "5"));
}

TEST_F(Following, ReadsAgainWhatIsWrittenAgainAfterATruncation) {
  append("in/app.log", "1\n");
  follow("in/*.log");
  fs::resize_file(weir.folder() / "in/app.log", 0);
  // Once this row is in, the empty file has been seen.
  append("in/other.log", "7\n");
  EXPECT_THAT(rows(2), ElementsAre("1", "7"));
  append("in/other.log", "8\n");
  EXPECT_THAT(rows(3), ElementsAre("1", "7", "8"));
  append("in/app.log", "1\n2\n");
  EXPECT_THAT(rows(5), ElementsAre("1", "1", "2", "7", "8"));
}

TEST_F(Following, TellsApartFilesThatShareAHeader) {
  const std::string header = "n," + std::string(3000, 'h') + '\n';
  append("in/a.csv", header + "1,\n");
  follow("in/*.csv");
  append("in/b.csv", header + "2,\n");
  EXPECT_THAT(rows(2), ElementsAre("1", "2"));
}

TEST_F(Following, SkipsAndReportsBadLines) {
  append("a.json", "{\"n\":1}\n{\"n\":\"x\"}\n" + std::string(size_t{9} << 20U, 'x') + "\n{\"n\":2}\n");
  EXPECT_THAT(follow("a.json").notices, ElementsAre(HasSubstr("2 bad rows")));
  EXPECT_THAT(rows(2), ElementsAre("1", "2"));
  EXPECT_THAT(weir.query("SELECT line FROM sys.rejected"), ElementsAre("2", "3"));
}

TEST_F(Following, AStrayQuoteCostsOneLine) {
  append("a.csv", "n,s\n1,a\n2,\"b\n" + repeated("3,c\n", 200));
  EXPECT_THAT(follow("a.csv").notices, ElementsAre(HasSubstr("line 3: a quote is not closed")));
  EXPECT_THAT(weir.query("SELECT COUNT(*), SUM(n) FROM s"), ElementsAre("201,601"));
}

TEST_F(Following, TellsOfALineThatIsLeftUnfinished) {
  append("a.csv", "n,s\n1,a\n2");
  fs::last_write_time(weir.folder() / "a.csv", fs::file_time_type::clock::now() - std::chrono::minutes{1});
  EXPECT_THAT(follow("a.csv").notices, ElementsAre(HasSubstr("from line 3 on, 'a.csv' is unfinished")));
}

TEST_F(Following, WaitsForAPathThatIsNotThereYet) {
  EXPECT_THAT(follow("later/a.csv").notices, ElementsAre(HasSubstr("later/a.csv")));
  append("later/a.csv", "1\n");
  EXPECT_THAT(rows(1), ElementsAre("1"));
  EXPECT_TRUE(eventually([&] { return weir.query("SELECT * FROM sys.streams WHERE last_error IS NOT NULL").empty(); }));
}

TEST_F(Following, NeverLeavesItsFolderByALink) {
  const TempFolder outside;
  outside.write("private.csv", "7\n");
  append("in/a.csv", "1\n");
  follow("in");
  fs::create_symlink(outside / "private.csv", weir.folder() / "in/b.csv");
  EXPECT_TRUE(
      eventually([&] { return !weir.query("SELECT * FROM sys.streams WHERE last_error LIKE '%--files%'").empty(); }));
  append("in/a.csv", "2\n");
  EXPECT_THAT(rows(2), ElementsAre("1", "2"));
}

TEST_F(Following, ABacklogOfFilesMakesNoRowLate) {
  follow("in", "n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts");
  weir.query("CREATE MATERIALIZED VIEW v AS SELECT SUM(n) FROM s GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE)");
  append("new/a.csv", "1,2025-01-01 10:00:00\n");
  append("new/b.csv", "2,2025-01-01 09:00:00\n4,2025-01-01 09:30:00\n");
  rename("new", "in");
  EXPECT_THAT(rows(3), ElementsAre("1", "2", "4"));
  EXPECT_THAT(weir.query("SELECT * FROM v"), ElementsAre("2"));
  EXPECT_THAT(weir.query("SELECT * FROM LATE(v)"), ElementsAre());
}

class RandomRotations : public Following, public testing::WithParamInterface<std::tuple<std::string, unsigned>> {};

TEST_P(RandomRotations, GiveEachRowOnce) {
  std::mt19937 random(std::get<1>(GetParam()));
  Lines written;
  const auto write_line = [&](const std::string& name) {
    const std::string line = written.emplace_back(std::to_string(1000 + written.size())) + '\n';
    append(name, line.substr(0, 2));
    if (random() % 4 == 0) std::this_thread::sleep_for(std::chrono::milliseconds{3});
    append(name, line.substr(2));
  };
  write_line("logs/app.log");
  follow(std::get<0>(GetParam()));
  for (int round = 0; round < 10; ++round) {
    write_line("logs/app.log");
    // A file that comes and goes between two looks is never known, unless the path still stands for it.
    ASSERT_EQ(rows(written.size()), written);
    const bool is_down = random() % 3 == 0;
    if (is_down) weir.stop();
    write_line("logs/app.log");
    const std::string old = "logs/app.log." + std::to_string(round);
    if (random() % 2 == 0) {
      rename("logs/app.log", old);
      write_line(old);
    } else {
      fs::copy_file(weir.folder() / "logs/app.log", weir.folder() / old);
      fs::resize_file(weir.folder() / "logs/app.log", 0);
    }
    if (random() % 2 == 0) compress(old);
    if (is_down) weir.restart();
  }
  write_line("logs/app.log");
  EXPECT_EQ(rows(written.size()), written);
  EXPECT_THAT(weir.query("SELECT message FROM sys.rejected"), ElementsAre());
}

INSTANTIATE_TEST_SUITE_P(All, RandomRotations,
                         testing::Combine(testing::Values("logs", "logs/app.log"), testing::Range(1U, 7U)));

}  // namespace
}  // namespace weir::test
