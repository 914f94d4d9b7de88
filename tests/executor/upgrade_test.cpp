// What happens to stored views that a release cannot simply go on with. tests/e2e/test_releases.py opens what the
// releases have really stored.

#include <gmock/gmock.h>

#include "executor/storage/rocksdb_store.h"
#include "parser/value/text.h"
#include "planner/bind/ddl_binder.h"
#include "tests/support/edited_savepoint.h"
#include "tests/support/eventually.h"
#include "tests/support/sqlite_file.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Upgrades : public testing::Test {
 protected:
  Upgrades() {
    weir.query("CREATE STREAM s (k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');" +
               create_minutes() +
               "; CREATE MATERIALIZED VIEW best AS SELECT MAX(total) AS best FROM minutes;"
               "CREATE MATERIALIZED VIEW other AS SELECT COUNT(*) AS n FROM s;"
               "CREATE SINK copy FROM minutes WITH ('connector' = 'sqlite', 'path' = 'out.db');"
               "INSERT INTO s VALUES ('a', 1, 10); INSERT INTO s VALUES ('a', 2, 70)");
  }

  static std::string create_minutes() {
    return "CREATE OR REPLACE MATERIALIZED VIEW minutes AS SELECT window_start, SUM(ABS(v)) AS total FROM s "
           "GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE) EMIT CHANGES";
  }

  void trim() {
    weir.query("ALTER STREAM s SET ('retention.bytes' = '32')");
    weir.query("INSERT INTO s VALUES ('a', 0, 120)");
    ASSERT_THAT(weir.query("SELECT v FROM s"), ElementsAre("0"));
    weir.query("ALTER STREAM s SET ('retention.bytes' = 'off', 'retention' = '1 h')");
  }

  void upgrade(const std::function<void(StoredRegistry&)>& edit) {
    weir.wait_for_sinks();
    weir.query("CREATE SAVEPOINT 'saved'");
    edit_registry(weir.folder() / "saved", edit);
    weir.restore("saved");
  }

  /// Unlike a restore, this keeps the log, so the commits since the last checkpoint are replayed and cursors stay
  /// valid.
  void upgrade_in_place(const std::function<void(StoredRegistry&)>& edit) {
    weir.wait_for_sinks();
    weir.stop();
    {
      const auto [store, checkpoint] = open_durable_store(weir.folder() / "data", nullptr);
      const std::string manifest = store->get("m").value();
      ByteReader in(manifest);
      ByteWriter out;
      out.fixed(in.fixed<uint32_t>());
      out.fixed(in.fixed<uint64_t>() + 1);
      out.text(in.text());
      StoredRegistry stored = decode_registry(in.rest());
      edit(stored);
      StoreBatch batch;
      batch.add(StoreBatch::Op::put, "m", out.take() + encode_registry(stored));
      store->write({&batch, 1});
      store->persist(checkpoint.id + 1, nullptr);
    }
    weir.restart();
  }

  /// Subscribes to `minutes` after `cursor`, and moves that on. Returns whether the subscriber had to start afresh.
  bool is_reset_after(std::string& cursor) {
    const std::shared_ptr<Subscription> subscription = weir.subscribe({.view = "minutes", .after = cursor});
    bool is_reset = false;
    EXPECT_TRUE(eventually([&] {
      const std::optional<Subscription::Event> event = subscription->poll();
      is_reset = is_reset || (event && std::holds_alternative<Subscription::Reset>(*event));
      const auto* ready = event ? std::get_if<Subscription::Ready>(&*event) : nullptr;
      if (ready != nullptr) cursor = ready->cursor;
      return ready != nullptr;
    }));
    return is_reset;
  }

  void upgrade_with_other_state() {
    upgrade([](StoredRegistry& stored) { stored.views.at(0).steps.at(0).text += " in another layout"; });
  }

  void upgrade_with_text(const std::string& present, const std::string& stored_text) {
    upgrade([&](StoredRegistry& stored) {
      for (StoredDefinition& entry : stored.entries)
        entry.origin.sql = replaced(entry.origin.sql, present, stored_text);
    });
  }

  Lines totals() { return weir.query("SELECT total FROM minutes ORDER BY window_start; SELECT * FROM best"); }
  Lines held() { return weir.query("SELECT name FROM sys.views WHERE status = 'held' ORDER BY name"); }
  Lines stored_totals() {
    weir.wait_for_sinks();
    return SqliteFile(weir.folder() / "out.db").query("SELECT total FROM copy");
  }

  TestEngine weir{{.is_durable = true}};
};

TEST_F(Upgrades, AViewWhoseStateDoesNotMatchIsRebuiltFromItsInput) {
  upgrade_with_other_state();
  EXPECT_THAT(held(), ElementsAre());
  weir.query("INSERT INTO s VALUES ('a', 4, 80)");
  EXPECT_THAT(totals(), ElementsAre("1", "6", "6"));
  weir.query("CHECKPOINT");
  weir.restart();
  weir.query("INSERT INTO s VALUES ('a', 1, 81)");
  EXPECT_THAT(stored_totals(), ElementsAre("1", "7"));
}

TEST_F(Upgrades, ARebuildCorrectsTheStoredRowsAndTheViewsAndSinksThatReadThem) {
  weir.query("INSERT INTO s VALUES ('a', -5, 71)");
  upgrade([](StoredRegistry& stored) {
    for (StoredDefinition& entry : stored.entries) entry.origin.sql = replaced(entry.origin.sql, "ABS(v)", "v + v");
    stored.views.at(0).steps.at(0).text += " in another layout";
  });
  for (const char* step : {"SELECT 1", "CHECKPOINT", "SELECT 1"}) {
    EXPECT_THAT(held(), ElementsAre());
    EXPECT_THAT(totals(), ElementsAre("2", "-6", "2"));
    EXPECT_THAT(stored_totals(), ElementsAre("-6", "2"));
    weir.query(step);
    weir.restart();
  }
  weir.query("INSERT INTO s VALUES ('a', 5, 80)");
  EXPECT_THAT(totals(), ElementsAre("2", "4", "4"));
  EXPECT_THAT(stored_totals(), ElementsAre("2", "4"));
}

TEST_F(Upgrades, ARebuildDeletesAndAddsRowsButBringsNoExpiredRowBack) {
  weir.query(
      "CREATE MATERIALIZED VIEW some WITH ('retention' = '1 min') AS SELECT window_start, k, SUM(v) AS total FROM s "
      "WHERE k <> 'c' GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), k EMIT CHANGES;"
      "CREATE SINK some_copy FROM some WITH ('connector' = 'sqlite', 'path' = 'some.db');"
      "INSERT INTO s VALUES ('b', 4, 130), ('c', 8, 131)");
  upgrade([](StoredRegistry& stored) {
    for (StoredDefinition& entry : stored.entries) entry.origin.sql = replaced(entry.origin.sql, "<> 'c'", "<> 'b'");
    stored.views.back().steps.at(0).text += " in another layout";
  });
  EXPECT_THAT(weir.query("SELECT total FROM some ORDER BY total"), ElementsAre("2", "8"));
  weir.wait_for_sinks();
  EXPECT_THAT(SqliteFile(weir.folder() / "some.db").query("SELECT total FROM some_copy"), ElementsAre("1", "2", "8"));
}

TEST_F(Upgrades, ARebuildCorrectsFinalRowsUnlessASinkAppendsThem) {
  const std::string query = " AS SELECT SUM(v * 3) AS total FROM s GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);";
  weir.query("CREATE MATERIALIZED VIEW alone" + query + "CREATE MATERIALIZED VIEW appended" + query +
             "CREATE SINK lines FROM appended WITH ('connector' = 'sqlite', 'path' = 'lines.db')");
  upgrade([](StoredRegistry& stored) {
    for (StoredDefinition& entry : stored.entries) entry.origin.sql = replaced(entry.origin.sql, "v * 3", "v * 5");
    for (StoredView& view : std::span(stored.views).last(2)) view.steps.at(0).text += " in another layout";
  });
  EXPECT_THAT(held(), ElementsAre());
  EXPECT_THAT(weir.query("SELECT * FROM alone; SELECT * FROM appended"), ElementsAre("5", "3"));
  weir.wait_for_sinks();
  EXPECT_THAT(SqliteFile(weir.folder() / "lines.db").query("SELECT total FROM lines"), ElementsAre("3"));
}

TEST_F(Upgrades, ACorrectionReachesSubscribersAndSinksThatWerePastTheCheckpoint) {
  weir.query("CHECKPOINT");
  std::string cursor;
  EXPECT_TRUE(is_reset_after(cursor));
  upgrade_in_place([](StoredRegistry& stored) { stored.views.at(0).steps.at(0).text += " in another layout"; });
  EXPECT_FALSE(is_reset_after(cursor));

  weir.query("INSERT INTO s VALUES ('a', 4, 130)");
  EXPECT_FALSE(is_reset_after(cursor));
  upgrade_in_place([](StoredRegistry& stored) {
    for (StoredDefinition& entry : stored.entries) entry.origin.sql = replaced(entry.origin.sql, "ABS(v)", "v + v");
    stored.views.at(0).steps.at(0).text += " in another layout";
  });
  EXPECT_THAT(stored_totals(), ElementsAre("2", "4", "8"));
  weir.restart();
  weir.query("INSERT INTO s VALUES ('a', 1, 131)");
  EXPECT_TRUE(is_reset_after(cursor));
  EXPECT_FALSE(is_reset_after(cursor));
}

TEST_F(Upgrades, ARebuildFromAnotherViewBringsNoForgottenKeyBack) {
  weir.query(
      "CREATE MATERIALIZED VIEW passed AS SELECT k, v FROM s;"
      "CREATE MATERIALIZED VIEW recent WITH ('state.ttl' = '1 min') AS SELECT k, SUM(v) AS n FROM passed GROUP BY k");
  weir.clock().pass(std::chrono::minutes{2});
  weir.query("INSERT INTO s VALUES ('b', 1, 80); INSERT INTO s VALUES ('a', 4, 81)");
  upgrade([](StoredRegistry& stored) { stored.views.back().steps.at(0).text += " in another layout"; });
  EXPECT_THAT(weir.query("SELECT n FROM recent WHERE k = 'a'"), ElementsAre("4"));
  EXPECT_THAT(held(), ElementsAre("recent"));
}

TEST_F(Upgrades, WithoutAllItsInputItIsHeldAndKeepsItsRowsAndInput) {
  trim();
  upgrade_with_other_state();
  weir.query("INSERT INTO s VALUES ('a', 4, 130)");
  for (const char* step : {"SELECT 1", "CHECKPOINT"}) {
    weir.clock().pass(std::chrono::hours{2});
    weir.query(step);
    weir.restart();
    EXPECT_THAT(held(), ElementsAre("best", "minutes"));
    EXPECT_THAT(totals(), ElementsAre("1", "2", "0", "2"));
    EXPECT_THAT(weir.query("SELECT v FROM s; SELECT * FROM other"), ElementsAre("0", "4", "4"));
  }
  EXPECT_TRUE(eventually([this] { return weir.query("SELECT status FROM sys.sinks") == Lines{"held"}; }));
  EXPECT_THAT(SqliteFile(weir.folder() / "out.db").query("SELECT total FROM copy"), ElementsAre("0", "1", "2"));
}

TEST_F(Upgrades, AHeldViewCanBeReplacedAndLosesNoRow) {
  trim();
  upgrade_with_other_state();
  weir.query("INSERT INTO s VALUES ('a', 4, 130);" + create_minutes() + "; INSERT INTO s VALUES ('a', 1, 131)");
  EXPECT_THAT(held(), ElementsAre());
  EXPECT_THAT(totals(), ElementsAre("1", "2", "5", "5"));
  EXPECT_THAT(stored_totals(), ElementsAre("1", "2", "5"));
}

TEST_F(Upgrades, AHeldViewCanBeDroppedAndItsInputIsThenTrimmed) {
  trim();
  upgrade_with_other_state();
  weir.query("DROP VIEW minutes CASCADE");
  weir.clock().pass(std::chrono::hours{2});
  EXPECT_THAT(weir.query("INSERT INTO s VALUES ('a', 4, 130); SELECT v FROM s"), ElementsAre("4"));
  EXPECT_THAT(stored_totals(), ElementsAre("0", "1", "2"));
}

TEST_F(Upgrades, ADefinitionThatIsRefusedNowHoldsItsViewAndStopsNothingElse) {
  upgrade_with_text("ABS(v)", "RETIRED(v)");
  EXPECT_THAT(weir.query("SELECT last_error FROM sys.views WHERE name = 'minutes'").at(0), HasSubstr("RETIRED"));
  weir.query("INSERT INTO s VALUES ('a', 4, 80); CHECKPOINT");
  weir.restart();
  EXPECT_THAT(totals(), ElementsAre("1", "2", "2"));
  weir.query(create_minutes());
  EXPECT_THAT(totals(), ElementsAre("1", "6", "6"));
  EXPECT_THAT(stored_totals(), ElementsAre("1", "6"));
}

TEST_F(Upgrades, TheSinkOfAHeldViewKeepsTheColumnsOfItsUnnamedKey) {
  const std::string create =
      "CREATE OR REPLACE MATERIALIZED VIEW once AS SELECT SIGN(v) AS x FROM s EXCEPT ALL SELECT 1";
  const std::string options = " WITH ('connector' = 'sqlite', 'path' = 'out.db', 'existing-rows' = 'keep')";
  weir.query(create + "; CREATE SINK direct FROM once" + options + "; CREATE SINK own AS SELECT * FROM once" + options);
  upgrade_with_text("SIGN(v)", "RETIRED(v)");
  EXPECT_THAT(held(), testing::Contains("once"));
  weir.query(create + "; INSERT INTO s VALUES ('a', 4, 80)");
  weir.wait_for_sinks();
  EXPECT_THAT(SqliteFile(weir.folder() / "out.db").query("SELECT * FROM direct UNION ALL SELECT * FROM own"),
              ElementsAre("1,0", "1,0", "1,1", "1,1"));
}

TEST_F(Upgrades, ANewSinkOfAHeldViewThatHidesItsKeyWritesNothingAndIsRefusedWithTheReplacement) {
  const std::string create = "CREATE OR REPLACE MATERIALIZED VIEW sums AS SELECT SUM(SIGN(v)) AS x FROM s GROUP BY k";
  weir.query(create);
  upgrade_with_text("SIGN(v)", "RETIRED(v)");
  weir.query("CREATE SINK keyless FROM sums WITH ('connector' = 'sqlite', 'path' = 'out.db')");
  EXPECT_TRUE(eventually(
      [this] { return weir.query("SELECT status FROM sys.sinks WHERE name = 'keyless'") == Lines{"held"}; }));
  EXPECT_THAT(SqliteFile(weir.folder() / "out.db").query("SELECT * FROM keyless"), ElementsAre());
  EXPECT_THAT(weir.run(create).error.value().describe(), HasSubstr("keyless"));
  EXPECT_THAT(weir.query("DROP SINK keyless;" + create + "; SELECT * FROM sums"), ElementsAre("2"));
}

TEST_F(Upgrades, AViewNeverChangesItsColumnTypesByItself) {
  upgrade_with_text("ABS(v)", "v * 0.5");
  EXPECT_THAT(held(), ElementsAre("best", "minutes"));
  EXPECT_THAT(weir.query("DESCRIBE minutes").at(1), HasSubstr("BIGINT"));
  EXPECT_THAT(totals(), ElementsAre("1", "2", "2"));
}

TEST_F(Upgrades, StateIsNeverTakenForThatOfAnotherAggregate) {
  weir.query("INSERT INTO s VALUES ('a', 4, 80)");
  upgrade_with_text("COUNT(*)", "COUNT(DISTINCT k)");
  EXPECT_THAT(weir.query("INSERT INTO s VALUES ('b', 1, 81); SELECT * FROM other"), ElementsAre("2"));
}

TEST_F(Upgrades, AnInsertOfTheFirstReleaseKeepsTheKeyThatItsTableHas) {
  // That release gave the table the key (k) even if (d, k) was declared. Editing the stored text imitates that.
  const std::string longer_key = "PRIMARY KEY (d, k)";
  const std::string own_key = "PRIMARY KEY (k)";
  weir.query(
      "CREATE TABLE t (d STRING, k STRING, n BIGINT, " + own_key +
      ") WITH ('connector' = 'sqlite', 'path' = 'out.db'); INSERT INTO t SELECT 'x', k, SUM(v) FROM s GROUP BY k");
  trim();
  upgrade([&](StoredRegistry& stored) {
    for (StoredDefinition& entry : stored.entries) {
      entry.origin.sql = replaced(entry.origin.sql, own_key, longer_key);
      entry.origin.dialect = 1;
    }
  });
  EXPECT_THAT(weir.query("INSERT INTO s VALUES ('a', 4, 130); SELECT * FROM t"), ElementsAre("x,a,7"));
}

TEST(UpgradedCheckpoints, TheEarlierOneStaysUnlessTheNewOneIsVerified) {
  const TempFolder folder;
  const auto put = [&](uint64_t id, const std::function<void(Store&)>& verify) {
    const std::unique_ptr<Store> store = open_durable_store(folder.path(), nullptr).store;
    StoreBatch batch;
    batch.add(StoreBatch::Op::put, "key", std::to_string(id));
    store->write({&batch, 1});
    store->persist(id, verify);
  };
  const auto stored = [&] { return open_durable_store(folder.path(), nullptr).store->get("key").value_or(""); };
  put(1, nullptr);
  EXPECT_THROW(put(2, [](Store&) { throw UserError(ErrorCode::storage, "it is wrong"); }), UserError);
  EXPECT_EQ(stored(), "1");
  put(3, [](Store& written) { EXPECT_EQ(written.get("key"), "3"); });
  EXPECT_EQ(stored(), "3");
}

TEST(StoredDefinitions, AKeyedTableOfTheFirstDialectKeepsAllItsVersionsUntilItIsToldOtherwise) {
  Catalog catalog({});
  const auto retention_after = [&](const std::string& sql, uint32_t dialect) {
    catalog.put(bind_entry({sql, "UTC", "", Definition::Author::user, dialect}, catalog));
    return catalog.entries().back()->stream()->retention;
  };
  EXPECT_EQ(retention_after("CREATE TABLE fresh (k INT PRIMARY KEY)", present_dialect), std::chrono::days{7});
  EXPECT_EQ(retention_after("CREATE TABLE t (k INT PRIMARY KEY)", 1), forever);
  EXPECT_EQ(retention_after("ALTER TABLE t ADD v INT", present_dialect), forever);
  EXPECT_EQ(retention_after("ALTER TABLE t SET ('retention' = '1 d')", present_dialect), std::chrono::days{1});
}

}  // namespace
}  // namespace weir::test
