#include <fmt/core.h>

#include "executor/connector/connectors.h"
#include "executor/connector/sqlite/table.h"
#include "parser/value/text.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

/// Of the positions table and of how values are stored.
constexpr int64_t format_version = 1;
constexpr std::string_view positions_table = "_weir_sinks";

/// The one writing connection to a file, which SQLite 3.40 needs to keep a WAL database safe.
struct SharedFile {
  std::mutex mutex;
  std::optional<sqlite::Database> database;
};

using SharedFiles = std::map<fs::path, std::weak_ptr<SharedFile>>;

class SqliteSink final : public Sink {
 public:
  SqliteSink(const SinkDefinition& sink, const ConnectorContext& context)
      : table_(sink.options.text("table-name", sink.name), sink),
        paths_(context.paths),
        path_(sink.options.required("path")) {
    if (same_name(table_.name(), positions_table))
      throw sink.options.error("table-name", "Weir keeps its sinks' positions in that table");
    if (!context.shared.has_value()) context.shared = SharedFiles{};
    std::error_code ignored;
    full_path_ = fs::weakly_canonical(paths_.base / path_, ignored);
    std::weak_ptr<SharedFile>& known = std::any_cast<SharedFiles&>(context.shared)[full_path_];
    file_ = known.lock();
    if (!file_) known = file_ = std::make_shared<SharedFile>();
  }

  SinkTraits traits() const override {
    return {full_path_ / lower_case(table_.name()), "the SQLite table " + shown(table_.name())};
  }

  std::optional<SinkPosition> open(const SinkControl& control) override {
    const std::lock_guard lock(file_->mutex);
    sqlite::Database& database = connect();
    sqlite::Transaction transaction(database);
    database.execute(fmt::format(
        "CREATE TABLE IF NOT EXISTS {} (table_name TEXT PRIMARY KEY COLLATE NOCASE, format INTEGER NOT NULL, "
        "history TEXT NOT NULL, generation INTEGER NOT NULL, position INTEGER NOT NULL)",
        positions_table));
    stored_ = read_position(database);
    // A table that is new or has new columns needs all its rows, also if the process ends before it has them.
    if (!table_.prepare(database, stored_ && control.ancestry.includes(*stored_)))
      store_position(database, stored_.emplace());
    transaction.commit();
    return stored_;
  }

  void write(const ChangeSource& changes, const std::optional<Rebuild>& rebuild,
             const SinkPosition& position) override {
    const std::lock_guard lock(file_->mutex);
    sqlite::Database& database = connect();
    sqlite::Transaction transaction(database);
    check_unchanged(database);
    table_.apply(database, changes, rebuild ? table_.clear(database, *rebuild) : std::nullopt);
    store_position(database, position);
    transaction.commit();
    stored_ = position;
  }

  void rest() override {
    const std::lock_guard lock(file_->mutex);
    sqlite::Database& database = connect();
    check_unchanged(database);
    database.settle();
  }

 private:
  sqlite::Database& connect() {
    std::optional<sqlite::Database>& database = file_->database;
    return database && !database->is_stale() ? *database : database.emplace(paths_.resolve(path_));
  }

  void check_unchanged(sqlite::Database& database) const {
    if (!sqlite::has_table(database, positions_table) || !sqlite::has_table(database, table_.name()) ||
        read_position(database) != stored_)
      throw UserError(ErrorCode::io,
                      fmt::format("the SQLite database '{}', or its table, was deleted or replaced", path_));
  }

  std::optional<SinkPosition> read_position(sqlite::Database& database) const {
    sqlite::Statement select(
        database,
        fmt::format("SELECT format, history, generation, position FROM {} WHERE table_name = ?1", positions_table));
    select.bind(1, table_.name());
    if (!select.step()) return std::nullopt;
    if (select.integer(0) > format_version) {
      throw UserError(ErrorCode::storage, newer_format("the SQLite table " + shown(table_.name()),
                                                       static_cast<uint64_t>(select.integer(0)), format_version));
    }
    return SinkPosition{select.text(1), static_cast<LogPosition>(select.integer(2)),
                        static_cast<LogPosition>(select.integer(3))};
  }

  void store_position(sqlite::Database& database, const SinkPosition& position) const {
    sqlite::Statement replace(
        database, fmt::format("REPLACE INTO {} VALUES (?1, {}, ?2, ?3, ?4)", positions_table, format_version));
    replace.bind(1, table_.name());
    replace.bind(2, position.history);
    replace.bind(3, static_cast<int64_t>(position.generation));
    replace.bind(4, static_cast<int64_t>(position.position));
    replace.step();
  }

  sqlite::Table table_;
  PathPolicy paths_;
  std::string path_;
  fs::path full_path_;
  std::shared_ptr<SharedFile> file_;
  std::optional<SinkPosition> stored_;
};

std::unique_ptr<Sink> make_sink(const SinkDefinition& sink, const ConnectorContext& context) {
  return std::make_unique<SqliteSink>(sink, context);
}

}  // namespace

Connector sqlite_sink_connector() {
  return {{"sqlite", ConnectorSignature::Role::sink, {"path", "table-name"}, ConnectorSignature::Takes::upserts},
          nullptr,
          make_sink};
}

}  // namespace weir
