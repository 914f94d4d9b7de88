#include <gmock/gmock.h>

#include "tests/support/eventually.h"
#include "tests/support/sqlite_file.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Lookups : public testing::Test {
 protected:
  static constexpr const char* query =
      "SELECT n, name FROM e LEFT JOIN names FOR SYSTEM_TIME AS OF e.pt ON e.k = names.k";

  Lookups() { weir.query("CREATE STREAM e (k STRING, n INT, pt AS PROCTIME())"); }

  void declare_names(const std::string& options, const std::string& key = ", PRIMARY KEY (k) NOT ENFORCED") {
    weir.query("CREATE TABLE names (k STRING, name STRING" + key + ") WITH ('lookup.reload-interval' = '5 ms', " +
               options + ")");
  }

  void save_file(const std::string& text) const {
    weir.folder().write("next", text);
    std::filesystem::rename(weir.folder().path() / "next", weir.folder().path() / "names.csv");
  }

  Lines copy_status(const std::string& columns) {
    return weir.query("SELECT " + columns + " FROM sys.streams WHERE name LIKE 'LOOKUP(names)%'");
  }

  void await_recorded_changes(size_t count) {
    ASSERT_TRUE(eventually([&] { return copy_status("`rows`") == Lines{std::to_string(count)}; }));
  }

  void create_view(const std::string& name) { weir.query("CREATE MATERIALIZED VIEW " + name + " AS " + query); }
  Lines rows_of(const std::string& view) { return sorted(weir.query("SELECT * FROM " + view)); }

  const std::string file = "'connector' = 'filesystem', 'path' = 'names.csv'";
  TestEngine weir{{.is_durable = true}};
};

TEST_F(Lookups, GiveEachRowTheVersionBeforeItHoweverTheyAreRead) {
  save_file("k,name\na,first\nb,goes\nc,stays\n");
  declare_names(file);
  weir.query("INSERT INTO e VALUES ('a', 0)");
  create_view("v");
  weir.query("INSERT INTO e VALUES ('a', 1), ('b', 2), ('d', 3)");
  save_file("k,name\na,replaced\nc,stays\nd,comes\na,second\n");
  await_recorded_changes(6);
  weir.clock().pass(std::chrono::seconds{1});
  weir.query("INSERT INTO e VALUES ('a', 4), ('b', 5), ('d', 6)");

  const Lines expected{"0,first", "1,first", "2,goes", "3,", "4,second", "5,", "6,comes"};
  EXPECT_EQ(rows_of("v"), expected);
  EXPECT_EQ(weir.query(query), expected);
  create_view("later");
  EXPECT_EQ(rows_of("later"), expected);
  std::filesystem::remove(weir.folder().path() / "names.csv");
  weir.restart();
  EXPECT_EQ(rows_of("v"), expected);
  weir.query("CREATE SAVEPOINT 'saved'");
  weir.restore("saved");
  weir.query("INSERT INTO e VALUES ('a', 7)");
  EXPECT_EQ(rows_of("later").back(), "7,second");
}

TEST_F(Lookups, TakeAnEmptyTableAsTheFirstVersion) {
  save_file("k,name\n");
  declare_names(file);
  create_view("v");
  weir.query("INSERT INTO e VALUES ('a', 1)");
  weir.restart();
  save_file("k,name\na,late\n");
  await_recorded_changes(1);
  EXPECT_THAT(weir.query(query), ElementsAre("1,"));
}

TEST_F(Lookups, RepeatARowForEachMatchWhereThereIsNoKey) {
  save_file("k,name\na,x\na,x\na,y\n");
  declare_names(file, "");
  create_view("v");
  weir.query("INSERT INTO e VALUES ('a', 1)");
  save_file("k,name\na,y\na,x\n");
  await_recorded_changes(4);
  weir.query("INSERT INTO e VALUES ('a', 2)");
  EXPECT_THAT(rows_of("v"), ElementsAre("1,x", "1,x", "1,y", "2,x", "2,y"));
}

TEST_F(Lookups, KeepTheLastGoodVersionAndShowWhy) {
  save_file("k,name\na,good\n");
  declare_names(file);
  create_view("v");
  save_file("k,name\na,\"never closed\n");
  ASSERT_TRUE(eventually([&] { return copy_status("last_error LIKE '%names.csv%'") == Lines{"true"}; }));
  weir.query("INSERT INTO e VALUES ('a', 1)");
  EXPECT_THAT(rows_of("v"), ElementsAre("1,good"));
}

TEST_F(Lookups, FollowASqliteTable) {
  SqliteFile database(weir.folder().path() / "names.db");
  database.query("PRAGMA journal_mode = WAL");
  declare_names("'connector' = 'sqlite', 'path' = 'names.db'");
  EXPECT_THAT(weir.error_of(std::string("CREATE MATERIALIZED VIEW v AS ") + query), HasSubstr("no such table: names"));
  database.query("CREATE TABLE names (other, K, title)");
  EXPECT_THAT(weir.error_of(query), HasSubstr("has no column \"name\""));
  EXPECT_THAT(weir.query("SHOW STREAMS"), ElementsAre("e", "names"));

  database.query("ALTER TABLE names RENAME title TO name");
  database.query("INSERT INTO names VALUES (0, 'a', 'first')");
  create_view("v");
  weir.query("INSERT INTO e VALUES ('a', 1)");
  database.query("UPDATE names SET name = 0.1 + 0.2");
  await_recorded_changes(2);
  weir.query("INSERT INTO e VALUES ('a', 2)");
  EXPECT_THAT(rows_of("v"), ElementsAre("1,first", "2,0.30000000000000004"));
  weir.query("DROP TABLE names CASCADE");
  EXPECT_THAT(weir.query("SHOW STREAMS"), ElementsAre("e"));
}

TEST_F(Lookups, AreRecordedForASubscriptionUnlessItOnlyReads) {
  save_file("k,name\n");
  declare_names(file);
  SubscribeRequest request;
  request.sql = query;
  request.is_read_only = true;
  weir.subscribe(request);
  EXPECT_THAT(copy_status("`rows`"), ElementsAre());
  request.is_read_only = false;
  weir.subscribe(request);
  EXPECT_THAT(copy_status("`rows`"), ElementsAre("0"));
}

}  // namespace
}  // namespace weir::test
