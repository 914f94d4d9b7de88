// Random acts on a project with a SQLite sink. A stored row goes only if the view has retracted it or the user has said
// so. The user gives each row a note of its own, so a note that is gone shows a lost row and a lost column alike.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "parser/value/text.h"
#include "tests/property/seeds.h"
#include "tests/support/eventually.h"
#include "tests/support/sqlite_file.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

/// Each view has the columns `k` and `total`. Its query takes a condition, which a replacement changes.
struct ViewKind {
  const char* query;
  /// Spells a row's key, in Weir and in SQLite.
  const char* key;
  const char* table;
  bool appends = false;
};

constexpr std::array<ViewKind, 3> view_kinds{{
    {"SELECT k, SUM(v) AS total FROM s WHERE {} GROUP BY k HAVING MOD(COUNT(*), 3) <> 0", "k",
     "k TEXT PRIMARY KEY, total INT"},
    {"SELECT window_start, k, SUM(v) AS total FROM s WHERE {} GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), k "
     "HAVING MOD(COUNT(*), 3) <> 0 EMIT CHANGES",
     "k || SUBSTR(CAST(window_start AS VARCHAR), 12, 5)",
     "window_start TEXT DEFAULT '1960-01-01 00:00:00.000', k TEXT, total INT"},
    {"SELECT k || CAST(id AS STRING) AS k, v AS total FROM s WHERE {}", "k", "k TEXT, total INT", true},
}};

struct NotedRow {
  std::string key;
  std::string total;
  bool operator==(const NotedRow&) const = default;
};

/// What a savepoint takes back.
struct ProjectState {
  bool has_view = false;
  bool has_sink = false;
  bool keeps = false;
  /// The keys that the view has retracted while it had this sink.
  std::set<std::string> retracted{};
};

class SinkActs : public testing::TestWithParam<uint64_t> {
 protected:
  SinkActs() {
    weir_->query(
        "CREATE STREAM s (id INT, k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's')");
    const bool has_window = std::string_view(kind_.table).starts_with("window_start");
    sqlite(
        fmt::format("CREATE TABLE t ({}, note TEXT{})", kind_.table, has_window ? ", UNIQUE (window_start, k)" : ""));
  }

  void act_and_check() {
    const auto stored_before = stored_rows();
    const auto view_before = view_rows();
    may_delete_ = false;
    const bool feeds_view = act();
    const bool is_running = settle();
    const auto view = view_rows();
    for (const auto& [key, total] : view_before) {
      if (feeds_view && state_.has_sink && !view.contains(key)) state_.retracted.insert(key);
    }
    const auto stored = stored_rows();
    for (const auto& [note, row] : stored_before) {
      if (!stored.contains(note)) {
        ASSERT_TRUE(state_.retracted.contains(row.key) || (may_delete_ && (kind_.appends || !view.contains(row.key))))
            << "lost " << row.key << story_;
      } else if (stored.at(note) != row) {
        ASSERT_TRUE(feeds_view || may_delete_ || state_.keeps) << "overwrote " << row.key << story_;
        ASSERT_EQ(stored.at(note), (NotedRow{row.key, view.at(row.key)})) << story_;
      }
    }
    if (is_running && !state_.keeps) expect_stored(view, stored);
    for (const auto& [original, rows] : originals_)
      ASSERT_EQ(SqliteFile(original->folder() / "out.db").query("SELECT * FROM t"), rows) << story_;
  }

 private:
  uint64_t below(uint64_t bound) { return random_() % bound; }
  Lines sqlite(const std::string& sql) { return SqliteFile(weir_->folder() / "out.db").query(sql); }

  /// A statement may be refused, as long as that loses nothing.
  bool attempt(const std::string& sql) {
    const std::optional<UserError> error = weir_->run(sql).error;
    story_ += '\n' + sql + (error ? std::string("\n  refused: ") + error->what() : "");
    return !error;
  }

  /// By their notes, which it first gives to the rows that have none.
  std::map<std::string, NotedRow> stored_rows() {
    sqlite(fmt::format("UPDATE t SET note = '{}.' || rowid WHERE note IS NULL", ++notes_));
    std::map<std::string, NotedRow> rows;
    for (const std::string& line : sqlite(fmt::format("SELECT note, {}, total FROM t", kind_.key))) {
      const std::vector<std::string> fields = split_trimmed(line, ',');
      rows[fields.at(0)] = {fields.at(1), fields.at(2)};
    }
    return rows;
  }

  std::map<std::string, std::string> view_rows() {
    std::map<std::string, std::string> rows;
    if (!state_.has_view) return rows;
    for (const std::string& line : weir_->query(fmt::format("SELECT {}, total FROM v", kind_.key)))
      rows[line.substr(0, line.find(','))] = line.substr(line.find(',') + 1);
    return rows;
  }

  void expect_stored(const std::map<std::string, std::string>& view, const std::map<std::string, NotedRow>& stored) {
    for (const auto& [key, total] : view)
      ASSERT_THAT(stored, testing::Contains(testing::Pair(testing::_, NotedRow{key, total}))) << key << story_;
  }

  /// Waits until the sink has caught up or is held, and returns whether it runs.
  bool settle() {
    Lines status;
    EXPECT_TRUE(eventually([&] {
      status =
          weir_->query("SELECT status FROM sys.sinks WHERE status = 'held' OR status = 'running' AND lag_rows = 0");
      return !state_.has_sink || !status.empty();
    })) << story_;
    return status == Lines{"running"};
  }

  void insert() {
    std::vector<std::string> rows;
    for (uint64_t left = 1 + below(4); left > 0; --left)
      rows.push_back(fmt::format("({}, '{}', {}, {})", ++id_, static_cast<char>('a' + below(3)), 1 + below(9),
                                 second_ += below(25)));
    ASSERT_TRUE(attempt("INSERT INTO s VALUES " + joined(rows, ", ")));
  }

  void create_view() {
    const std::string query = fmt::format(fmt::runtime(kind_.query), fmt::format("v > {}", 3 * below(2)));
    state_.has_view = attempt("CREATE OR REPLACE MATERIALIZED VIEW v AS " + query) || state_.has_view;
  }

  void create_or_alter_sink() {
    const std::string choice = std::array{"keep", "delete", "", ""}.at(below(state_.has_sink ? 2 : 4));
    const std::string option = choice.empty() ? "" : fmt::format("'existing-rows' = '{}'", choice);
    const bool has_nothing_to_lose = state_.has_view && !state_.has_sink && sqlite("SELECT * FROM t").empty();
    const bool is_done = attempt(
        state_.has_sink ? fmt::format("ALTER SINK t SET ({})", option)
                        : fmt::format("CREATE SINK t FROM v WITH ('connector' = 'sqlite', 'path' = 'out.db'{}{})",
                                      option.empty() ? "" : ", ", option));
    ASSERT_TRUE(is_done || !has_nothing_to_lose) << story_;
    if (!is_done) return;
    state_.has_sink = true;
    state_.keeps = choice == "keep";
    may_delete_ = choice == "delete";
  }

  void drop() {
    const bool keeps_view = below(2) == 0;
    if (attempt(keeps_view ? "DROP SINK t" : "DROP VIEW v CASCADE")) state_ = {.has_view = keeps_view};
  }

  void save_or_restore() {
    if (savepoints_.empty() || below(2) == 0) {
      ASSERT_TRUE(attempt(fmt::format("CREATE SAVEPOINT 'saved-{}'", savepoints_.size())));
      return savepoints_.push_back(state_);
    }
    const uint64_t number = below(savepoints_.size());
    story_ += fmt::format("\nrestore {}", number);
    weir_->restore(fmt::format("saved-{}", number));
    state_ = savepoints_[number];
  }

  void kill() {
    story_ += "\nkill";
    weir_->restart();
  }

  /// The acts go on in the copy.
  void copy_project() {
    story_ += "\ncopy";
    auto copy = std::make_unique<TestEngine>(Rig{.is_durable = true});
    copy->stop();
    weir_->stop();
    std::filesystem::remove_all(copy->folder() / "data");
    std::filesystem::copy(weir_->folder().path(), copy->folder().path(), std::filesystem::copy_options::recursive);
    Lines rows = sqlite("SELECT * FROM t");
    originals_.emplace_back(std::exchange(weir_, std::move(copy)), std::move(rows));
    weir_->restart();
  }

  /// Returns whether it was an act by which a view may retract or change rows.
  bool act() {
    const uint64_t roll = below(20);
    if (roll < 8) {
      roll < 6 && (state_.has_view || roll < 2) ? insert() : create_view();
      if (below(4) == 0) kill();
      return true;
    }
    if (roll < 12 && (!state_.has_sink || roll == 8)) {
      create_or_alter_sink();
    } else if (roll < 13) {
      below(2) == 0 ? kill() : void(attempt("CHECKPOINT"));
    } else if (roll == 13) {
      drop();
    } else if (roll == 14) {
      attempt(fmt::format("ALTER STREAM s SET ('retention.bytes' = '{}')", below(2) == 0 ? "150" : "off"));
    } else if (roll == 15) {
      sqlite(fmt::format("INSERT INTO t (k, total) VALUES ('mine{}', 0)", ++id_));
    } else if (roll == 16) {
      copy_project();
    } else {
      save_or_restore();
    }
    return false;
  }

  std::mt19937_64 random_{GetParam()};
  const ViewKind& kind_ = view_kinds.at(GetParam() % view_kinds.size());
  std::unique_ptr<TestEngine> weir_ = std::make_unique<TestEngine>(Rig{.is_durable = true});
  ProjectState state_;
  std::vector<ProjectState> savepoints_;
  /// The projects that were copied, and what their tables held then.
  std::vector<std::pair<std::unique_ptr<TestEngine>, Lines>> originals_;
  bool may_delete_ = false;
  uint64_t id_ = 0;
  uint64_t second_ = 0;
  uint64_t notes_ = 0;
  std::string story_;
};

TEST_P(SinkActs, LoseNothingThatTheViewDidNotRetract) {
  for (int acts = 0; acts < 50 && !HasFailure(); ++acts) act_and_check();
}

INSTANTIATE_TEST_SUITE_P(Seeds, SinkActs, seeds(30));

}  // namespace
}  // namespace weir::test
