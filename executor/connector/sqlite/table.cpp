#include "executor/connector/sqlite/table.h"

#include <fmt/core.h>

#include "executor/connector/row_key.h"
#include "parser/value/text.h"
#include "parser/value/timestamp_text.h"

namespace weir::sqlite {
namespace {

std::string identifier(std::string_view name) { return quoted_with('"', name); }

/// Never `INTEGER`, which as a key would invent a number for NULL. A wide decimal has no type, since any numeric one
/// would round the values that are stored as text.
std::string_view declared_type(const SqlType& type) {
  if (type.is_integer()) return "BIGINT";
  if (type.is(TypeKind::boolean)) return "BOOLEAN";
  if (type.is_floating()) return "REAL";
  if (type.is(TypeKind::decimal)) return type.precision <= exact_digits ? "NUMERIC" : "";
  return "TEXT";
}

/// The same among the few types that a `STRICT` table has.
std::string_view strict_type(const SqlType& type) {
  if (type.is_integer() || type.is(TypeKind::boolean)) return "INT";
  return type.is_numeric() ? "ANY" : "TEXT";
}

bool has_triggers(Database& database, const std::string& table) {
  Statement triggers(database, "SELECT 1 FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ?1 COLLATE NOCASE");
  triggers.bind(1, table);
  return triggers.step();
}

Obstacle ignored_by_trigger(const std::string& table, std::string_view act) {
  return Obstacle(fmt::format("a trigger of the SQLite table {} has ignored the {} of a row", shown(table), act),
                  "drop the trigger, or take RAISE(IGNORE) out of it");
}

}  // namespace

Table::Table(std::string name, const SinkDefinition& sink)
    : name_(std::move(name)), sink_(sink), schema_(sink.shape.schema), values_(sink) {}

const std::vector<size_t>& Table::inspect(Database& database, bool must_fit_every_row) {
  std::map<std::string, std::string> names;
  for (const Field& column : schema_) {
    if (const auto [first, is_new] = names.emplace(lower_case(column.name), column.name); !is_new)
      throw Obstacle(
          fmt::format("SQLite cannot tell the columns {} and {} apart", shown(first->second), shown(column.name)),
          "give one of them another name, with AS");
  }
  fit_ = check_fit(database, name_, sink_, must_fit_every_row);
  return fit_.missing_columns;
}

std::string Table::definition_of(size_t column) const {
  const auto& [name, type] = schema_[column];
  return std::string(
      trimmed(fmt::format("{} {}", identifier(name), fit_.is_strict ? strict_type(type) : declared_type(type))));
}

void Table::prepare(Database& database) {
  if (has_table(database, name_)) {
    for (const size_t column : inspect(database, false))
      database.execute(fmt::format("ALTER TABLE {} ADD COLUMN {}", identifier(name_), definition_of(column)));
  } else {
    fit_ = {};
    std::vector<std::string> parts;
    std::vector<std::string> key;
    for (size_t column = 0; column < schema_.size(); ++column) parts.push_back(definition_of(column));
    key.reserve(sink_.key.size());
    for (const size_t column : sink_.key) key.push_back(identifier(schema_[column].name));
    if (!key.empty()) parts.push_back(fmt::format("PRIMARY KEY ({})", joined(key, ", ")));
    database.execute(fmt::format("CREATE TABLE {} ({})", identifier(name_), joined(parts, ", ")));
  }
  inspect(database, false);
}

bool Table::is_empty(Database& database) const {
  return !Statement(database, "SELECT 1 FROM " + identifier(name_)).step();
}

/// Its parameters are the view's columns, and then the id of the only row.
std::string Table::key_condition() const {
  if (sink_.key.empty()) return fmt::format("_rowid_ = ?{}", schema_.size() + 1);
  std::vector<std::string> tests;
  // IS, unlike = and ON CONFLICT, finds a NULL key. The column's own collation may ignore case although its index does
  // not.
  for (const size_t column : sink_.key) {
    const auto& [name, type] = schema_[column];
    tests.push_back(fmt::format("{} IS ?{}{}", identifier(name), column + 1,
                                type.storage() == Storage::string ? " COLLATE BINARY" : ""));
  }
  return joined(tests, " AND ");
}

void Table::find_only_row(Database& database) {
  if (!has_one_row() || only_row_id) return;
  Statement first(database, fmt::format("SELECT _rowid_ FROM {} ORDER BY 1 LIMIT 1", identifier(name_)));
  only_row_id = first.step() ? first.integer(0) : 0;
}

void Table::visit_rows(Database& database, const RowVisit& rows, bool deletes) {
  find_only_row(database);
  const std::vector<std::string> present = Statement(database, "SELECT * FROM " + identifier(name_)).column_names();
  std::vector<std::string> selected;
  for (const Field& column : rows.columns) {
    const bool is_there =
        std::ranges::any_of(present, [&](const std::string& name) { return same_name(name, column.name); });
    selected.push_back(is_there ? identifier(column.name) : "NULL");
  }
  const auto id_column = static_cast<int>(selected.size());
  Statement select(database,
                   fmt::format("SELECT {}{} FROM {}{}", joined(selected, ", "), fit_.has_row_ids ? ", _rowid_" : "",
                               identifier(name_), fit_.has_row_ids ? " ORDER BY _rowid_" : ""));
  Statement erase(database, fmt::format("DELETE FROM {} WHERE {}", identifier(name_),
                                        fit_.has_row_ids ? "_rowid_ = ?1" : key_condition()));
  const std::optional<size_t> time = time_column(sink_);
  for (StoredRow row; select.step();) {
    row.cells.clear();
    for (int column = 0; const Field& field : rows.columns)
      row.cells.push_back(StoredValues::cell_of(select.stored(column++), field.type));
    row.key =
        has_one_row() && select.integer(id_column) != only_row_id ? select.text(id_column) : values_.key_of(row.cells);
    row.time = time && row.cells[*time] ? parse_timestamp(*row.cells[*time], {}) : std::nullopt;
    if (!rows.visit(row) || !deletes) continue;
    if (fit_.has_row_ids) erase.bind_column(1, select, id_column);
    for (int column = 0; !fit_.has_row_ids && column < id_column; ++column)
      erase.bind_column(column + 1, select, column);
    if (has_one_row() && select.integer(id_column) == only_row_id) only_row_id = 0;
    erase.step();
    if (database.changed_rows() == 0) throw ignored_by_trigger(name_, "DELETE");
  }
}

/// Returns whether the statement gives a row.
bool Table::run(Statement& statement, const Batch& batch, Row row, bool stores) {
  for (size_t column = 0; column < schema_.size(); ++column) {
    const Stored value = values_.of(batch, row, column);
    const TableFit::Risk risk = stores ? fit_.risks[column] : TableFit::Risk{};
    if (risk.with_null && std::holds_alternative<std::monostate>(value)) throw misfit_for_null(name_, schema_[column]);
    if (risk.with_wide_decimal && std::holds_alternative<std::string_view>(value))
      throw misfit_for_wide_decimal(name_, schema_[column]);
    statement.bind(static_cast<int>(column) + 1, value);
  }
  if (has_one_row()) statement.bind(static_cast<int>(schema_.size()) + 1, only_row_id.value());
  return statement.step();
}

void Table::apply(Database& database, const ChangeSource& changes) {
  find_only_row(database);
  std::vector<std::string> names;
  std::vector<std::string> parameters;
  std::vector<std::string> assignments;
  for (size_t column = 0; column < schema_.size(); ++column) {
    names.push_back(identifier(schema_[column].name));
    parameters.push_back(fmt::format("?{}", column + 1));
    if (std::ranges::count(sink_.key, column) == 0) assignments.push_back(names.back() + " = " + parameters.back());
  }
  if (assignments.empty()) assignments.push_back(names[0] + " = ?1");
  // OR ABORT outranks a table's own ON CONFLICT, which could drop the row or delete another.
  const std::string table = identifier(name_);
  Statement insert(database, fmt::format("INSERT OR ABORT INTO {} ({}) VALUES ({})", table, joined(names, ", "),
                                         joined(parameters, ", ")));
  Statement update(
      database, fmt::format("UPDATE OR ABORT {} SET {} WHERE {}", table, joined(assignments, ", "), key_condition()));
  Statement erase(database, fmt::format("DELETE FROM {} WHERE {}", table, key_condition()));
  Statement find(database, fmt::format("SELECT 1 FROM {} WHERE {}", table, key_condition()));
  const bool may_ignore = has_triggers(database, name_);

  // Returns whether the table had a row with that key.
  const auto change = [&](Statement& statement, const Batch& batch, Row row, bool stores) {
    run(statement, batch, row, stores);
    if (database.changed_rows() > 0) return true;
    if (may_ignore && run(find, batch, row, false)) throw ignored_by_trigger(name_, stores ? "UPDATE" : "DELETE");
    return false;
  };
  const auto upsert = [&](const Batch& batch, Row row) {
    if (!sink_.appends() && change(update, batch, row, true)) return;
    run(insert, batch, row, true);
    if (database.changed_rows() == 0) throw ignored_by_trigger(name_, "INSERT");
    if (has_one_row()) only_row_id = database.last_row_id();
  };
  while (const ChangeSetPtr set = changes()) {
    for_each_change(*set, [&](const Batch& batch, Row row, bool is_erased) {
      is_erased ? void(change(erase, batch, row, false)) : upsert(batch, row);
      if (is_erased && has_one_row()) only_row_id = 0;
    });
  }
}

}  // namespace weir::sqlite
