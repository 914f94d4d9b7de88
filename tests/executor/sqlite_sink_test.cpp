#include <gmock/gmock.h>
#include <sqlite3.h>
#include <unistd.h>

#include "tests/support/eventually.h"
#include "tests/support/sqlite_file.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SqliteSinks : public testing::Test {
 protected:
  SqliteSinks() {
    weir.query(
        "CREATE STREAM s (k STRING, v INT); CREATE MATERIALIZED VIEW totals AS SELECT k, SUM(v) AS total FROM s GROUP "
        "BY k HAVING SUM(v) > 0");
  }

  static std::string create_sink(const std::string& source) {
    return "CREATE SINK t " + source + " WITH ('connector' = 'sqlite', 'path' = 'out.db')";
  }

  Lines read(const std::string& sql = "SELECT * FROM t") {
    weir.wait_for_sinks();
    return SqliteFile(path).query(sql);
  }

  TestEngine weir{{.is_durable = true}};
  std::filesystem::path path = weir.folder() / "out.db";
};

TEST_F(SqliteSinks, ANullKeyIsOneRowAndDeletesDelete) {
  weir.query(create_sink("FROM totals") + "; INSERT INTO s VALUES (NULL, 1), ('a', 1)");
  EXPECT_THAT(read(), ElementsAre(",1", "a,1"));
  weir.query("INSERT INTO s VALUES (NULL, 2), ('a', -1)");
  EXPECT_THAT(read(), ElementsAre(",3"));
  EXPECT_THAT(read("PRAGMA journal_mode"), ElementsAre("wal"));
}

TEST_F(SqliteSinks, ValuesKeepTheirMeaning) {
  weir.query(create_sink(
      R"(AS SELECT '007' AS "odd""name", 1.25 AS small, 12345678901234567890.1234 AS large, CAST('NaN' AS DOUBLE) AS nan,
      CAST('2025-01-01 00:00:00' AS TIMESTAMP(3)) AS t3, CAST('2025-01-01 00:00:00.000001' AS TIMESTAMP(6)) AS t6)"));
  EXPECT_THAT(read(),
              ElementsAre("007,1.25,12345678901234567890.1234,NaN,2025-01-01 00:00:00.000,2025-01-01 00:00:00.000001"));
  EXPECT_THAT(read("SELECT typeof(small), typeof(large) FROM t"), ElementsAre("real,text"));
}

TEST_F(SqliteSinks, AReplayRepeatsNoRowOfATableWithNoKey) {
  weir.query(create_sink("AS SELECT * FROM s") + "; INSERT INTO s VALUES ('a', 1), ('a', 1)");
  weir.wait_for_sinks();
  weir.restart();
  weir.query("INSERT INTO s VALUES ('b', 2)");
  EXPECT_THAT(read(), ElementsAre("a,1", "a,1", "b,2"));
  EXPECT_THAT(weir.query("SELECT rows_written FROM sys.sinks"), ElementsAre("1"));
}

TEST_F(SqliteSinks, TheCopiesOfARowAreNumberedInAColumnOfTheirOwn) {
  weir.query("CREATE MATERIALIZED VIEW rest AS SELECT k FROM s WHERE v > 0 EXCEPT ALL SELECT k FROM s WHERE v < 0;" +
             create_sink("FROM rest") + "; INSERT INTO s VALUES ('a', 1), ('a', 1), ('a', 1), (NULL, 1)");
  EXPECT_THAT(read("SELECT k, _key1 FROM t"), ElementsAre(",0", "a,0", "a,1", "a,2"));
  weir.restart();
  weir.query("INSERT INTO s VALUES ('a', -1), (NULL, -1)");
  EXPECT_THAT(read(), ElementsAre("a,0", "a,1"));
}

TEST_F(SqliteSinks, AFullJoinSaysWhichSidesGaveEachRow) {
  weir.query("CREATE TABLE a (id INT PRIMARY KEY); CREATE TABLE b (id INT PRIMARY KEY);" +
             create_sink("AS SELECT a.id, b.id AS other FROM a FULL JOIN b ON a.id < b.id") +
             "; INSERT INTO a VALUES (5); INSERT INTO b VALUES (3)");
  EXPECT_THAT(read(), ElementsAre(",3,2", "5,,1"));
  weir.query("INSERT INTO b VALUES (7)");
  EXPECT_THAT(read(), ElementsAre(",3,2", "5,7,0"));
}

TEST_F(SqliteSinks, AUnionSaysWhichBranchGaveEachRow) {
  weir.query(create_sink("AS SELECT total FROM totals UNION ALL SELECT COUNT(*) FROM s") +
             "; INSERT INTO s VALUES ('a', 2), (NULL, 2); ALTER SINK t SET ('existing-rows' = 'keep')");
  EXPECT_THAT(read(), ElementsAre("2,0,", "2,0,a", "2,1,"));
  weir.restart();
  weir.query("INSERT INTO s VALUES (NULL, -2)");
  EXPECT_THAT(read(), ElementsAre("2,0,a", "3,1,"));
}

TEST_F(SqliteSinks, TheRowsOfAStreamAreToldApartByTheirNumbers) {
  weir.query(
      "CREATE TABLE names (k STRING PRIMARY KEY, name STRING);"
      "CREATE MATERIALIZED VIEW named AS SELECT v, name FROM s JOIN names USING (k);" +
      create_sink("AS SELECT * FROM named") +
      "; INSERT INTO names VALUES ('a', 'Ann'), ('b', 'Bo'); INSERT INTO s VALUES ('a', 1), ('a', 1), ('b', 2)");
  EXPECT_THAT(read("SELECT v, name FROM t"), ElementsAre("1,Ann", "1,Ann", "2,Bo"));
  weir.restart();
  weir.query("INSERT INTO names VALUES ('a', 'Al'); DELETE FROM names WHERE k = 'b'; INSERT INTO s VALUES ('a', 3)");
  EXPECT_THAT(read("SELECT v, name FROM t"), ElementsAre("1,Al", "1,Al", "3,Al"));
}

TEST_F(SqliteSinks, RowNumbersNeverOverwriteTheRowsOfAnotherRun) {
  const std::string ranking = "AS SELECT k, RANK() OVER (ORDER BY v) AS place FROM s";
  weir.query(create_sink(ranking) + "; INSERT INTO s VALUES ('a', 1)");
  EXPECT_THAT(weir.error_of("ALTER SINK t SET ('existing-rows' = 'keep')"), HasSubstr("cannot keep existing rows"));
  weir.query("DROP STREAM s CASCADE; CREATE STREAM s (k STRING, v INT); INSERT INTO s VALUES ('b', 1)");
  EXPECT_THAT(weir.error_of(create_sink(ranking)), HasSubstr("already holds"));
  EXPECT_THAT(read("SELECT k FROM t"), ElementsAre("a"));
}

TEST_F(SqliteSinks, AReplacementBringsNoRowNumbersToASinkThatWasToldToKeep) {
  const std::string view = "CREATE OR REPLACE MATERIALIZED VIEW u AS SELECT id FROM ids UNION ALL SELECT ";
  weir.query("CREATE TABLE ids (id BIGINT PRIMARY KEY);" + view + "id FROM ids;" + create_sink("FROM u") +
             "; ALTER SINK t SET ('existing-rows' = 'keep');" + view + "id + 1 FROM ids");
  EXPECT_THAT(weir.error_of(view + "v FROM s"), HasSubstr("keeps existing rows"));
}

TEST_F(SqliteSinks, LateRowsCanBeSunk) {
  weir.query(
      "CREATE STREAM e (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');"
      "CREATE MATERIALIZED VIEW v AS SELECT COUNT(*) FROM e GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);" +
      create_sink("FROM LATE(v)") + "; INSERT INTO e VALUES (60), (1), (1)");
  EXPECT_THAT(read(),
              testing::AllOf(testing::SizeIs(2), testing::Each("1970-01-01 00:00:01.000,1970-01-01 00:01:00.000000")));
}

TEST_F(SqliteSinks, ADeletedFileIsRebuilt) {
  weir.query(create_sink("FROM totals") + "; INSERT INTO s VALUES ('a', 1)");
  weir.wait_for_sinks();
  for (const char* suffix : {"", "-wal", "-shm"}) std::filesystem::remove(path.string() + suffix);
  weir.query("INSERT INTO s VALUES ('b', 2)");
  EXPECT_THAT(read(), ElementsAre("a,1", "b,2"));
}

TEST_F(SqliteSinks, AFileThatIsDeletedOrSwappedWhileIdleIsRebuilt) {
  weir.query(create_sink("FROM totals") + "; INSERT INTO s VALUES ('a', 1)");
  weir.wait_for_sinks();
  const std::filesystem::path older = weir.folder() / "older.db";
  SqliteFile(path).query("VACUUM INTO '" + older.string() + "'");
  weir.query("INSERT INTO s VALUES ('a', -1), ('b', 2)");
  const auto rebuilds_after = [this](const std::function<void()>& mishap) {
    weir.wait_for_sinks();
    const Lines before = weir.query("SELECT rows_written FROM sys.sinks");
    mishap();
    return eventually([&] { return weir.query("SELECT rows_written FROM sys.sinks") != before; }) &&
           read() == Lines{"b,2"};
  };
  // Each leaves the write-ahead log of the file that was there.
  EXPECT_TRUE(rebuilds_after([&] { std::filesystem::rename(older, path); }));
  EXPECT_TRUE(rebuilds_after([&] { std::filesystem::remove(path); }));
  EXPECT_TRUE(rebuilds_after([&] { SqliteFile(path).query("DROP TABLE t"); }));
  EXPECT_THAT(read("PRAGMA integrity_check"), ElementsAre("ok"));
}

/// Makes SQLite's writes fail as on a full disk, for as long as it lives.
class FullDisk {
 public:
  FullDisk() { is_full() = true; }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;
  ~FullDisk() { is_full() = false; }

  /// Before any thread uses SQLite.
  static void prepare() {
    sqlite3_vfs* vfs = sqlite3_vfs_find(nullptr);
    for (const char* name : {"pwrite", "pwrite64"})
      vfs->xSetSystemCall(vfs, name, reinterpret_cast<sqlite3_syscall_ptr>(write));
  }

 private:
  static std::atomic<bool>& is_full() {
    static std::atomic<bool> value = false;
    return value;
  }

  static ssize_t write(int file, const void* bytes, size_t size, off_t offset) {
    if (!is_full()) return pwrite(file, bytes, size, offset);
    errno = ENOSPC;
    return -1;
  }
};

TEST_F(SqliteSinks, AFullDiskIsShownAndRetried) {
  FullDisk::prepare();
  weir.query(create_sink("FROM totals") + "; INSERT INTO s VALUES ('a', 1)");
  weir.wait_for_sinks();
  {
    const FullDisk full;
    weir.query("INSERT INTO s VALUES ('a', -1), ('b', 2)");
    EXPECT_TRUE(eventually([this] {
      return !weir.query("SELECT 1 FROM sys.sinks WHERE status = 'retrying' AND last_error LIKE '%full%'").empty();
    }));
  }
  EXPECT_THAT(read(), ElementsAre("b,2"));
  EXPECT_THAT(weir.query("SELECT rows_written FROM sys.sinks"), ElementsAre("3"));
}

class ExpiringRows : public SqliteSinks {
 protected:
  ExpiringRows() {
    weir.query(
        "CREATE STREAM e (v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's', 'retention' = '1 "
        "min');" +
        create_view("SUM(v) AS total") + create_sink("FROM w") + "; INSERT INTO e VALUES (1, 1), (2, 11)");
    weir.wait_for_sinks();
  }

  static std::string create_view(const std::string& columns) {
    return "CREATE OR REPLACE MATERIALIZED VIEW w WITH ('retention' = '5 s') AS SELECT window_start, " + columns +
           " FROM e GROUP BY TUMBLE(ts, INTERVAL '10' SECOND);";
  }
};

TEST_F(ExpiringRows, WaitForASinkThatIsLockedAcrossARestart) {
  SqliteFile other(path);
  other.query("BEGIN IMMEDIATE");
  EXPECT_THAT(weir.query("INSERT INTO e VALUES (4, 21), (8, 99); SELECT * FROM w; CHECKPOINT"), ElementsAre());
  weir.restart();
  weir.clock().pass(std::chrono::minutes{1});
  EXPECT_THAT(weir.error_of(create_view("SUM(v) AS total")), HasSubstr("a sink has still to write"));
  other.query("COMMIT");
  EXPECT_THAT(read("SELECT total FROM t"), ElementsAre("1", "2", "4"));
}

TEST_F(ExpiringRows, StayInTheSinkThroughARestoreAndAReplacement) {
  weir.query("INSERT INTO e VALUES (4, 21)");
  weir.wait_for_sinks();
  weir.clock().pass(std::chrono::minutes{1});
  weir.query("CREATE SAVEPOINT 'saved'; INSERT INTO e VALUES (100, 31), (100, 41)");
  weir.wait_for_sinks();
  weir.restore("saved");
  weir.query("ALTER SINK t SET ('existing-rows' = 'delete')");
  EXPECT_THAT(read("SELECT total FROM t"), ElementsAre("1", "2"));
  weir.query(create_view("SUM(v) AS total, COUNT(*) AS n") + "INSERT INTO e VALUES (8, 31), (16, 41)");
  EXPECT_THAT(read("SELECT total, n FROM t"), ElementsAre("1,", "2,", "4,", "8,1"));
}

TEST_F(ExpiringRows, LateOnesStayInTheirSinkThroughAReplacementAndARestore) {
  weir.query(
      "CREATE SINK late FROM LATE(w) WITH ('connector' = 'sqlite', 'path' = 'out.db'); INSERT INTO e VALUES (10, 1)");
  weir.clock().pass(std::chrono::minutes{1});
  weir.query("INSERT INTO e VALUES (20, 1)");
  weir.wait_for_sinks();
  weir.query(create_view("SUM(v) AS total, COUNT(*) AS n") + "CREATE SAVEPOINT 'saved'; INSERT INTO e VALUES (30, 1)");
  EXPECT_THAT(read("SELECT v FROM late"), ElementsAre("10", "20", "30"));
  weir.restore("saved");
  weir.query("ALTER SINK late SET ('existing-rows' = 'delete')");
  EXPECT_THAT(read("SELECT v FROM late"), ElementsAre("10", "20"));
}

TEST_F(SqliteSinks, AReplacementThatTheTableCannotHoldIsRefused) {
  weir.query(create_sink("FROM totals") + "; INSERT INTO s VALUES ('a', 1), ('b', 1)");
  EXPECT_THAT(weir.error_of("CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT v, COUNT(*) AS n FROM s GROUP BY v"),
              HasSubstr("lacks the view's key (v)"));
  EXPECT_THAT(read(), ElementsAre("a,1", "b,1"));
  EXPECT_THAT(weir.error_of("CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT COUNT(*) FROM s GROUP BY v"),
              HasSubstr("the sink \"t\" could not read the new one"));
}

TEST_F(SqliteSinks, ALockedFileIsShownAndRetried) {
  weir.query(create_sink("FROM totals"));
  weir.wait_for_sinks();
  SqliteFile other(path);
  other.query("BEGIN IMMEDIATE");
  weir.query("INSERT INTO s VALUES ('a', 1)");
  EXPECT_TRUE(eventually([this] {
    return !weir.query(
                    "SELECT 1 FROM sys.sinks WHERE status = 'retrying' AND lag_rows = 1 AND last_error LIKE '%locked%'")
                .empty();
  }));
  other.query("COMMIT");
  EXPECT_THAT(read(), ElementsAre("a,1"));
}

TEST_F(SqliteSinks, ADatabaseThatIsSwappedForTheUsersOwnHoldsTheSink) {
  weir.query(create_sink("FROM totals") + "; INSERT INTO s VALUES ('a', 1)");
  weir.wait_for_sinks();
  SqliteFile(weir.folder() / "mine.db")
      .query("CREATE TABLE t (k TEXT PRIMARY KEY, total); INSERT INTO t VALUES ('a', 9)");
  std::filesystem::rename(weir.folder() / "mine.db", path);
  weir.query("INSERT INTO s VALUES ('b', 2)");
  EXPECT_TRUE(eventually([this] { return weir.query("SELECT status FROM sys.sinks") == Lines{"held"}; }));
  EXPECT_THAT(SqliteFile(path).query("SELECT * FROM t"), ElementsAre("a,9"));
  SqliteFile(path).query("DELETE FROM t");
  EXPECT_THAT(read(), ElementsAre("a,1", "b,2"));
}

TEST_F(SqliteSinks, RowsWithNoKeyAreAppendedToThoseThatAreKept) {
  SqliteFile(path).query("CREATE TABLE t (k TEXT, v INT); INSERT INTO t VALUES ('a', 1)");
  const std::string create = "CREATE SINK t AS SELECT * FROM s WITH ('connector' = 'sqlite', 'path' = 'out.db'";
  weir.query("INSERT INTO s VALUES ('a', 1)");
  EXPECT_THAT(weir.error_of(create + ')'), HasSubstr("already holds 1 row, and the sink only appends"));
  weir.query(create + ", 'existing-rows' = 'keep')");
  EXPECT_THAT(read(), ElementsAre("a,1", "a,1"));
  weir.query("DROP SINK t;" + create + ", 'existing-rows' = 'keep'); INSERT INTO s VALUES ('b', 2)");
  EXPECT_THAT(read(), ElementsAre("a,1", "a,1", "b,2"));
}

TEST_F(SqliteSinks, TheOnlyRowOfAViewLeavesKeptRowsAlone) {
  SqliteFile(path).query("CREATE TABLE t (total INT); INSERT INTO t VALUES (70)");
  weir.query(
      "CREATE SINK t AS SELECT SUM(v) AS total FROM s WITH ('connector' = 'sqlite', 'path' = 'out.db', "
      "'existing-rows' = 'keep'); INSERT INTO s VALUES ('a', 1)");
  weir.restart();
  weir.query("INSERT INTO s VALUES ('a', 2)");
  EXPECT_THAT(read(), ElementsAre("3", "70"));
}

TEST_F(SqliteSinks, ATableOfANewerFormatIsRefused) {
  weir.query(create_sink("FROM totals"));
  weir.wait_for_sinks();
  weir.query("DROP SINK t");
  SqliteFile(path).query("UPDATE _weir_sinks SET format = 99");
  EXPECT_THAT(weir.error_of(create_sink("FROM totals")), HasSubstr("newer Weir"));
}

}  // namespace
}  // namespace weir::test
