#include <fmt/format.h>

#include <sstream>

#include "executor/connector/connectors.h"
#include "executor/connector/position_text.h"
#include "executor/connector/postgres/table_fit.h"
#include "executor/connector/postgres/table_writer.h"
#include "parser/value/text.h"

namespace weir::postgres {
namespace {

constexpr const char* positions_table = "_weir_sinks";

/// Each transaction stores the rows of one position, and that position.
class TableSink final : public Sink {
 public:
  TableSink(const SinkDefinition& sink, PathPolicy paths)
      : sink_(sink), paths_(std::move(paths)), name_(sink.options, sink.name) {
    if (same_name(name_.name, positions_table))
      throw sink.options.error("table-name", "Weir keeps its sinks' positions in that table");
  }

  SinkTraits traits() const override {
    return {.place = fmt::format("{} {}.{}", sink_.options.text("url", ""), name_.schema, lower_case(name_.name)),
            .description = "the PostgreSQL table " + shown(name_.name),
            .holds = SinkTraits::Holds::rows,
            .is_remote = true,
            .pause = sink_.options.duration("sink.buffer-flush.interval").value_or(Duration{})};
  }

  Target open(const SinkControl& control) override {
    Connection& connection = connection_.emplace(Address(sink_.options, paths_), control.stop);
    require_on_schema("USAGE", "use");
    table_ = RemoteTable::find(connection, name_);
    if (!table_ || !has_positions()) require_on_schema("CREATE", "create tables in");
    stored_ = read_record(false);
    if (!table_) return {};
    missing_ = check_fit(connection, *table_, sink_, control.is_trial);
    return {stored_.position, is_empty(), missing_};
  }

  void prepare(const std::optional<SinkPosition>& claim) override {
    Connection& connection = connection_.value();
    // Two sinks must not create the table of positions at once.
    connection.run(fmt::format("BEGIN; SELECT pg_advisory_xact_lock(hashtext('{}'))", positions_table));
    if (!has_positions())
      connection.run(
          fmt::format("CREATE TABLE {} (table_name text PRIMARY KEY, position text NOT NULL, only_row text NOT NULL)",
                      positions_sql()));
    if (read_record(true).position != stored_.position) throw changed();
    const bool is_new = !table_;
    if (is_new) connection.run(creation_sql(name_, sink_, connection.server_version()));
    for (const size_t column : is_new ? std::vector<size_t>{} : missing_) {
      const auto& [name, type] = sink_.shape.schema[column];
      connection.run(
          fmt::format("ALTER TABLE {} ADD COLUMN {} {}", table_.value().sql, quoted_name(name), spelling_of(type)));
    }
    missing_.clear();
    table_ = RemoteTable::get(connection, name_);
    has_rows_ = !is_empty();
    // A new suffix says that the rows which are there are none of this sink's.
    if (!has_rows_ || (claim && claim->key_suffix != stored_.position.value_or(SinkPosition{}).key_suffix))
      stored_.only_row.clear();
    // The position of a table that was dropped must not outlive it.
    if (claim || is_new) store(claim.value_or(SinkPosition{}));
    connection.run("COMMIT");
  }

  void write(const SinkWrite& write) override {
    Connection& connection = connection_.value();
    connection.run("BEGIN");
    check_unchanged(true);
    if (write.sweep != nullptr) visit_rows(connection, table_.value(), sink_, *write.sweep, true);
    TableWriter(connection, table_.value(), sink_, stored_.only_row).apply(write.changes);
    store(write.position);
    has_rows_ = !is_empty();
    connection.run("COMMIT");
  }

  void rest() override { check_unchanged(false); }

  void read(const RowVisit& rows) override {
    if (table_) visit_rows(connection_.value(), *table_, sink_, rows, false);
  }

  RowSpeller speller() const override { return SpeltRows(sink_); }

 private:
  struct Record {
    std::optional<SinkPosition> position{};
    /// See `TableWriter`.
    std::string only_row{};
  };

  std::string positions_sql() const { return name_.sql_beside(positions_table); }
  bool has_positions() {
    return connection_.value().run("SELECT to_regclass($1) IS NOT NULL", {positions_sql()}).flag(0, 0);
  }
  bool is_empty() {
    return connection_.value().run(fmt::format("SELECT FROM {} LIMIT 1", table_.value().sql)).rows() == 0;
  }

  void require_on_schema(const std::string& privilege, std::string_view act) {
    const Result lacking = connection_.value().run(
        "SELECT quote_ident(nspname), quote_ident(current_user) FROM pg_namespace "
        "WHERE nspname = COALESCE(NULLIF($1, ''), current_schema()) AND NOT has_schema_privilege(oid, $2)",
        {name_.schema, privilege});
    if (lacking.rows() > 0)
      throw Obstacle(printable(
          fmt::format("the user may not {0} the schema {1}; in PostgreSQL, run: GRANT {2} ON SCHEMA {1} TO {3}", act,
                      lacking.text(0, 0), privilege, lacking.text(0, 1))));
  }

  UserError changed() const {
    return {ErrorCode::io,
            fmt::format("the PostgreSQL table {} was dropped, emptied or written by another sink", shown(name_.name))};
  }

  /// With `locks`, it waits for a transaction that an earlier connection may still be committing.
  Record read_record(bool locks) {
    if (!has_positions()) return {};
    const Result found =
        connection_.value().run(fmt::format("SELECT position, only_row FROM {} WHERE table_name = lower($1){}",
                                            positions_sql(), locks ? " FOR UPDATE" : ""),
                                {name_.name});
    if (found.rows() == 0) return {};
    std::istringstream text(found.text(0, 0));
    return {read_position_text(text, traits().description), found.text(0, 1)};
  }

  void store(const SinkPosition& position) {
    connection_.value().run(fmt::format("INSERT INTO {} VALUES (lower($1), $2, $3) ON CONFLICT (table_name) DO UPDATE "
                                        "SET position = $2, only_row = $3",
                                        positions_sql()),
                            {name_.name, position_text(position), stored_.only_row});
    stored_.position = position;
  }

  /// The user may take rows that have no key out of the table, as from a queue.
  void check_unchanged(bool locks) {
    const RemoteTable& table = table_.value();
    const bool is_same = connection_.value().run("SELECT to_regclass($1)::oid", {table.sql}).number(0, 0) == table.oid;
    if (!is_same || read_record(locks).position != stored_.position || (has_rows_ && !sink_.appends() && is_empty()))
      throw changed();
  }

  const SinkDefinition& sink_;
  PathPolicy paths_;
  TableName name_;
  std::optional<Connection> connection_;
  /// As this sink last saw or left them.
  std::optional<RemoteTable> table_;
  std::vector<size_t> missing_;
  Record stored_;
  bool has_rows_ = false;
};

std::unique_ptr<Sink> make_table_sink(const SinkDefinition& sink, const ConnectorContext& context) {
  return std::make_unique<TableSink>(sink, context.paths);
}

}  // namespace
}  // namespace weir::postgres

weir::Connector weir::postgres_sink_connector(const std::string& name) {
  return {{name,
           ConnectorSignature::Role::sink,
           {"url", "username", "password", "table-name", "timeout", "sink.buffer-flush.interval", "driver",
            "sink.buffer-flush.max-rows", "sink.max-retries", "sink.parallelism"},
           ConnectorSignature::Takes::upserts,
           false,
           true},
          nullptr,
          postgres::make_table_sink};
}
