// A table that the user made is accepted only if every row of the view will be stored exactly, under its own key.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/sqlite_file.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class UsersTables : public testing::Test {
 protected:
  UsersTables() {
    weir.query(
        "CREATE STREAM s (k STRING, n INT, id INT NOT NULL, wide DECIMAL(30, 4));"
        "INSERT INTO s VALUES ('007', NULL, 5, 12345678901234567890.1234)");
  }

  /// Makes the table, and returns the statement that creates a sink for it.
  std::string sink_for(const std::string& table, const std::string& query) {
    file.query("DROP TABLE IF EXISTS t; CREATE TABLE t " + table);
    return fmt::format("CREATE SINK t AS SELECT {} WITH ('connector' = 'sqlite', 'path' = 'out.db')", query);
  }

  Lines rows_in(const std::string& table, const std::string& query) {
    weir.query("DROP SINK IF EXISTS t");
    weir.query(sink_for(table, query));
    weir.wait_for_sinks();
    return file.query("SELECT * FROM t");
  }

  std::string refusal_of(const std::string& table, const std::string& query) {
    return weir.error_of(sink_for(table, query));
  }

  TestEngine weir{{.is_durable = true}};
  SqliteFile file{weir.folder() / "out.db"};
};

TEST_F(UsersTables, AKeyThatWouldInventANumberForNullIsRefused) {
  const std::string table = "(n INTEGER PRIMARY KEY, c INT)";
  EXPECT_THAT(refusal_of(table, "n, COUNT(*) AS c FROM s GROUP BY n"), HasSubstr("the view can have NULL there"));
  EXPECT_THAT(rows_in(table, "id AS n, COUNT(*) AS c FROM s GROUP BY id"), ElementsAre("5,1"));
  EXPECT_THAT(rows_in(table, "n, COUNT(*) AS c FROM s WHERE n IS NOT NULL GROUP BY n"), ElementsAre());
}

TEST_F(UsersTables, AColumnThatWouldAlterValuesIsRefused) {
  for (const char* type : {"NUMERIC", "REAL", "DECIMAL(30, 4)", "INT"})
    EXPECT_THAT(refusal_of(fmt::format("(wide {})", type), "wide FROM s"), HasSubstr("would round")) << type;
  EXPECT_THAT(refusal_of("(k INT)", "k FROM s"), HasSubstr("\"k\" is INT, which would alter"));
  EXPECT_THAT(rows_in("(k TEXT, wide)", "k, wide FROM s"), ElementsAre("007,12345678901234567890.1234"));
}

TEST_F(UsersTables, AStrictTableMustTakeEveryValue) {
  EXPECT_THAT(refusal_of("(x INT) STRICT", "id * 0.5 AS x FROM s"), HasSubstr("INT in a STRICT table"));
  EXPECT_THAT(refusal_of("(k BLOB) STRICT", "k FROM s"), HasSubstr("BLOB in a STRICT table"));
  EXPECT_THAT(refusal_of("(k TEXT PRIMARY KEY) STRICT", "k FROM s GROUP BY k"), HasSubstr("can have NULL"));
  EXPECT_THAT(rows_in("(k TEXT) STRICT", "k, id, wide FROM s"), ElementsAre("007,5,12345678901234567890.1234"));
}

TEST_F(UsersTables, ColumnsThatMustHaveAValueMustGetOne) {
  EXPECT_THAT(refusal_of("(n INT NOT NULL)", "n FROM s"), HasSubstr("\"n\" is NOT NULL"));
  EXPECT_THAT(refusal_of("(n INT, note TEXT NOT NULL)", "n FROM s"), HasSubstr("\"note\" is NOT NULL"));
  EXPECT_THAT(rows_in("(n INT NOT NULL, note TEXT NOT NULL DEFAULT 'new')", "COALESCE(n, 0) AS n FROM s"),
              ElementsAre("0,new"));
}

TEST_F(UsersTables, AKeyThatCouldMergeRowsIsRefused) {
  const std::string query = "k, COUNT(*) AS c FROM s GROUP BY k";
  EXPECT_THAT(refusal_of("(k TEXT, c INTEGER PRIMARY KEY)", query), HasSubstr("it has the key (c)"));
  EXPECT_THAT(refusal_of("(k TEXT PRIMARY KEY, c INT UNIQUE)", query), HasSubstr("it has the key (c)"));
  EXPECT_THAT(refusal_of("(k TEXT COLLATE NOCASE PRIMARY KEY, c INT)", query), HasSubstr("NOCASE"));
  EXPECT_THAT(refusal_of("(k TEXT, c INT)", query), HasSubstr("lacks the view's key (k)"));
}

TEST_F(UsersTables, AConstraintThatCouldRefuseARowIsRefused) {
  const std::string query = "k, COUNT(*) AS c FROM s GROUP BY k";
  for (const auto& [rest, cause] : {std::pair{"); CREATE UNIQUE INDEX i ON t (lower(k))", "(lower(k)) is computed"},
                                    {", u TEXT AS (lower(k)) UNIQUE)", "(u) is computed"},
                                    {", u TEXT DEFAULT 'x' UNIQUE)", "(u) would get the same default"},
                                    {", u INT AS (c + 1) NOT NULL)", "\"u\" is NOT NULL"},
                                    {", CHECK ([c] < 5))", "CHECK ([c] < 5)"}})
    EXPECT_THAT(refusal_of(fmt::format("(k TEXT PRIMARY KEY, c INT {}", rest), query), HasSubstr(cause));
  EXPECT_THAT(rows_in("(id INTEGER PRIMARY KEY, k TEXT UNIQUE, c INT /* CHECK (c) */, note TEXT CHECK (note <> 'c'), "
                      "u DEFAULT (random()) UNIQUE); CREATE UNIQUE INDEX i ON t (lower(note))",
                      query),
              testing::SizeIs(1));
}

TEST_F(UsersTables, MissingColumnsAreAdded) {
  EXPECT_THAT(rows_in("(k TEXT PRIMARY KEY, note TEXT)", "k, COUNT(*) AS c FROM s GROUP BY k"), ElementsAre("007,,1"));
}

}  // namespace
}  // namespace weir::test
