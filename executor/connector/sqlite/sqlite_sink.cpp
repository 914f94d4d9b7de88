#include <fmt/core.h>

#include "executor/connector/connectors.h"
#include "executor/connector/position_text.h"
#include "executor/connector/sqlite/table.h"
#include "parser/value/text.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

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
      : sink_(sink),
        table_(sink.options.text("table-name", sink.name), sink),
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
    return {full_path_ / lower_case(table_.name()), "the SQLite table " + shown(table_.name()),
            SinkTraits::Holds::rows};
  }

  Target open(const SinkControl& control) override {
    const std::lock_guard lock(file_->mutex);
    stored_.reset();
    if (std::error_code ignored; !fs::exists(paths_.resolve(path_), ignored)) return {};
    sqlite::Database& database = connect();
    stored_ = read_position(database);
    table_.only_row_id = stored_ ? read_only_row_id(database) : std::nullopt;
    if (!sqlite::has_table(database, table_.name())) return {};
    const std::vector<size_t>& missing_columns = table_.inspect(database, control.is_trial);
    return {stored_, table_.is_empty(database), missing_columns};
  }

  void prepare(const std::optional<SinkPosition>& claim) override {
    const std::lock_guard lock(file_->mutex);
    sqlite::Database& database = connect();
    database.execute("PRAGMA journal_mode = WAL");
    sqlite::Transaction transaction(database);
    if (read_position(database) != stored_) throw changed();
    prepare_positions(database);
    const bool is_new = !sqlite::has_table(database, table_.name());
    table_.prepare(database);
    has_rows_ = !table_.is_empty(database);
    // A new suffix says that the rows which are there are none of this sink's.
    if (!has_rows_ || (claim && claim->key_suffix != (stored_ ? stored_->key_suffix : ""))) table_.only_row_id = 0;
    // The position of a table that was dropped must not outlive it.
    const std::optional<SinkPosition> position = claim ? claim : is_new ? std::optional{SinkPosition{}} : std::nullopt;
    if (position) store_position(database, *position);
    transaction.commit();
    if (position) stored_ = position;
  }

  void write(const SinkWrite& write) override {
    const std::lock_guard lock(file_->mutex);
    sqlite::Database& database = connect();
    sqlite::Transaction transaction(database);
    check_unchanged(database);
    if (write.sweep != nullptr) table_.visit_rows(database, *write.sweep, true);
    table_.apply(database, write.changes);
    store_position(database, write.position);
    has_rows_ = !table_.is_empty(database);
    transaction.commit();
    stored_ = write.position;
  }

  void rest() override {
    const std::lock_guard lock(file_->mutex);
    sqlite::Database& database = connect();
    check_unchanged(database);
    database.settle();
  }

  void read(const RowVisit& rows) override {
    const std::lock_guard lock(file_->mutex);
    table_.visit_rows(connect(), rows, false);
  }

  RowSpeller speller() const override { return sqlite::StoredValues(sink_); }

 private:
  sqlite::Database& connect() {
    std::optional<sqlite::Database>& database = file_->database;
    return database && !database->is_stale() ? *database : database.emplace(paths_.resolve(path_));
  }

  UserError changed() const {
    return {
        ErrorCode::io,
        fmt::format("the SQLite database '{}', or its table, was deleted, emptied or written by another sink", path_)};
  }

  /// The user may take rows that have no key out of the table, as from a queue.
  void check_unchanged(sqlite::Database& database) const {
    if (!sqlite::has_table(database, table_.name()) || read_position(database) != stored_ ||
        (has_rows_ && !sink_.appends() && table_.is_empty(database)))
      throw changed();
  }

  static bool has_columns_of_version_2(sqlite::Database& database) {
    return sqlite::Statement(
               database, fmt::format("SELECT 1 FROM pragma_table_info('{}') WHERE name = 'row_id'", positions_table))
        .step();
  }

  static void prepare_positions(sqlite::Database& database) {
    database.execute(fmt::format(
        "CREATE TABLE IF NOT EXISTS {} (table_name TEXT PRIMARY KEY COLLATE NOCASE, format INTEGER NOT NULL, "
        "history TEXT NOT NULL, generation INTEGER NOT NULL, position INTEGER NOT NULL)",
        positions_table));
    if (has_columns_of_version_2(database)) return;
    database.execute(fmt::format(
        "ALTER TABLE {0} ADD COLUMN key_suffix TEXT; ALTER TABLE {0} ADD COLUMN row_id INTEGER", positions_table));
  }

  /// The columns of version 1 come first.
  std::optional<sqlite::Statement> find_position(sqlite::Database& database) const {
    if (!sqlite::has_table(database, positions_table)) return std::nullopt;
    sqlite::Statement select(database, fmt::format("SELECT * FROM {} WHERE table_name = ?1", positions_table));
    select.bind(1, table_.name());
    return select.step() ? std::optional{std::move(select)} : std::nullopt;
  }

  std::optional<SinkPosition> read_position(sqlite::Database& database) const {
    const std::optional<sqlite::Statement> row = find_position(database);
    if (!row) return std::nullopt;
    const auto version = static_cast<uint64_t>(row->integer(1));
    if (version > sink_format_version)
      throw UserError(ErrorCode::storage,
                      newer_format("the SQLite table " + shown(table_.name()), version, sink_format_version));
    return SinkPosition{row->text(2), static_cast<uint64_t>(row->integer(3)), static_cast<LogPosition>(row->integer(4)),
                        version > 1 ? row->text(5) : ""};
  }

  std::optional<int64_t> read_only_row_id(sqlite::Database& database) const {
    const std::optional<sqlite::Statement> row = find_position(database);
    return row && row->integer(1) > 1 && row->value(6) ? std::optional{row->integer(6)} : std::nullopt;
  }

  void store_position(sqlite::Database& database, const SinkPosition& position) const {
    sqlite::Statement replace(database, fmt::format("REPLACE INTO {} VALUES (?1, {}, ?2, ?3, ?4, ?5, ?6)",
                                                    positions_table, sink_format_version));
    replace.bind(1, table_.name());
    replace.bind(2, position.run);
    replace.bind(3, static_cast<int64_t>(position.generation));
    replace.bind(4, static_cast<int64_t>(position.position));
    replace.bind(5, position.key_suffix);
    if (table_.only_row_id && sink_.shape.full_key().empty()) replace.bind(6, *table_.only_row_id);
    replace.step();
  }

  const SinkDefinition& sink_;
  sqlite::Table table_;
  PathPolicy paths_;
  std::string path_;
  fs::path full_path_;
  std::shared_ptr<SharedFile> file_;
  /// As this sink last saw or left them.
  std::optional<SinkPosition> stored_;
  bool has_rows_ = false;
};

std::unique_ptr<Sink> make_sink(const SinkDefinition& sink, const ConnectorContext& context) {
  return std::make_unique<SqliteSink>(sink, context);
}

}  // namespace

Connector sqlite_sink_connector() {
  return {{"sqlite",
           ConnectorSignature::Role::sink,
           {"path", "table-name"},
           ConnectorSignature::Takes::upserts,
           false,
           true},
          nullptr,
          make_sink};
}

}  // namespace weir
