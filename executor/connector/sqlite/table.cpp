#include "executor/connector/sqlite/table.h"

#include <fmt/core.h>

#include <set>

#include "executor/connector/row_key.h"
#include "parser/value/text.h"

namespace weir::sqlite {
namespace {

/// A double holds any decimal of this many digits.
constexpr int exact_digits = 15;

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

/// Whether a column so declared would alter values of `type`, by SQLite's rules of affinity.
bool alters_values(const std::string& declared, const SqlType& type) {
  const auto mentions = [name = upper_case(declared)](std::string_view part) {
    return name.find(part) != std::string::npos;
  };
  const bool integral = mentions("INT");
  const bool text = !integral && (mentions("CHAR") || mentions("CLOB") || mentions("TEXT"));
  if (!integral && !text && (declared.empty() || mentions("BLOB"))) return false;
  if (type.is(TypeKind::string)) return !text;
  return text && (type.is_integer() || type.is_floating());
}

void bind_decimal(Statement& statement, int parameter, Decimal value) {
  Decimal reduced = value;
  for (; reduced.scale > 0 && reduced.units % 10 == 0; --reduced.scale) reduced.units /= 10;
  if (reduced.scale == 0 && reduced.units >= INT64_MIN && reduced.units <= INT64_MAX)
    return statement.bind(parameter, static_cast<int64_t>(reduced.units));
  if (fits_precision(reduced.units, exact_digits)) return statement.bind(parameter, to_double(reduced));
  std::string text;
  append_decimal(text, value.units, value.scale);
  statement.bind(parameter, text);
}

std::string timestamp_text(int64_t micros, const SqlType& type) {
  std::string text;
  append_sql_timestamp(text, LocalTime{Duration{micros}}, type.precision > 3 ? 6 : 3);
  return text;
}

std::set<std::string> as_set(const std::vector<std::string>& names) {
  std::set<std::string> set;
  for (const std::string& name : names) set.insert(lower_case(name));
  return set;
}

}  // namespace

bool has_table(Database& database, std::string_view name) {
  Statement columns(database, "SELECT 1 FROM pragma_table_info(?1)");
  columns.bind(1, name);
  return columns.step();
}

Table::Table(std::string name, const SinkDefinition& sink)
    : name_(std::move(name)), shape_(sink.shape), key_(sink.key), writer_(shape_.schema, {}) {
  if (time_column(sink)) time_ = sink.time;
}

std::string Table::definition_of(size_t column) const {
  return std::string(
      trimmed(fmt::format("{} {}", identifier(shape_.schema[column].name), declared_type(shape_.schema[column].type))));
}

std::vector<std::string> Table::key_names() const {
  std::vector<std::string> names;
  names.reserve(key_.size());
  for (const size_t column : key_) names.push_back(shape_.schema[column].name);
  return names;
}

UserError Table::misfit(const std::string& reason) const {
  return {ErrorCode::invalid,
          fmt::format("the SQLite table {} does not fit: {}", shown(name_), reason),
          {},
          "drop it, or choose another 'table-name'"};
}

bool Table::prepare(Database& database, bool may_be_remade) const {
  try {
    if (has_table(database, name_)) return check_existing(database);
  } catch (const UserError& error) {
    if (!may_be_remade || error.code() != ErrorCode::invalid) throw;
    database.execute("DROP TABLE " + identifier(name_));
  }

  std::vector<std::string> parts;
  for (size_t column = 0; column < shape_.schema.size(); ++column) parts.push_back(definition_of(column));
  std::vector<std::string> key = key_names();
  std::ranges::transform(key, key.begin(), identifier);
  if (!key.empty()) parts.push_back(fmt::format("PRIMARY KEY ({})", joined(key, ", ")));
  database.execute(fmt::format("CREATE TABLE {} ({})", identifier(name_), joined(parts, ", ")));
  return false;
}

bool Table::check_existing(Database& database) const {
  std::vector<bool> present(shape_.schema.size());
  std::vector<std::string> primary_key;
  Statement columns(database, "SELECT name, type, \"notnull\" AND dflt_value IS NULL, pk FROM pragma_table_info(?1)");
  columns.bind(1, name_);
  while (columns.step()) {
    const std::string name = columns.text(0);
    const auto column = find_field(shape_.schema, name);
    if (columns.integer(3) != 0) primary_key.push_back(name);
    if (!column && columns.integer(2) != 0)
      throw misfit(fmt::format("its column {} is NOT NULL, and the view lacks it", shown(name)));
    if (!column) continue;
    present[*column] = true;
    if (alters_values(columns.text(1), shape_.schema[*column].type)) {
      throw misfit(fmt::format("its column {} is {}, which would alter {} values", shown(name), columns.text(1),
                               to_string(shape_.schema[*column].type)));
    }
  }
  check_key(database, primary_key);
  for (size_t column = 0; column < present.size(); ++column) {
    if (!present[column])
      database.execute(fmt::format("ALTER TABLE {} ADD COLUMN {}", identifier(name_), definition_of(column)));
  }
  return std::ranges::all_of(present, std::identity{});
}

void Table::check_key(Database& database, const std::vector<std::string>& primary_key) const {
  const std::set<std::string> wanted = as_set(key_names());
  std::vector<std::vector<std::string>> keys;
  if (!primary_key.empty()) keys.push_back(primary_key);
  Statement indexes(database,
                    "SELECT list.seq, info.name, info.coll FROM pragma_index_list(?1) AS list, "
                    "pragma_index_xinfo(list.name) AS info WHERE list.\"unique\" AND info.key ORDER BY 1");
  indexes.bind(1, name_);
  for (int64_t current = -1; indexes.step(); current = indexes.integer(0)) {
    if (indexes.integer(0) != current) keys.emplace_back();
    const std::string& name = keys.back().emplace_back(indexes.text(1));
    const auto column = find_field(shape_.schema, name);
    if (column && shape_.schema[*column].type.is(TypeKind::string) && !same_name(indexes.text(2), "BINARY")) {
      throw misfit(fmt::format("its key compares {} by {}, which would merge different values", shown(name),
                               printable(indexes.text(2))));
    }
  }
  const std::string needed = wanted.empty() ? "none" : '(' + joined(key_names(), ", ") + ')';
  for (const std::vector<std::string>& key : keys) {
    // A key of the table's own, such as a row id, is in nobody's way.
    const bool is_ours = std::ranges::any_of(
        key, [this](const std::string& name) { return find_field(shape_.schema, name).has_value(); });
    if (is_ours && as_set(key) != wanted)
      throw misfit(fmt::format("it has the key ({}), but the view's is {}", joined(key, ", "), needed));
  }
  if (!wanted.empty() && std::ranges::none_of(keys, [&](const auto& key) { return as_set(key) == wanted; })) {
    throw misfit("it lacks the view's key " + needed);
  }
}

std::optional<Instant> Table::clear(Database& database, const Rebuild& rebuild) const {
  const auto [spared_until, ties] = rebuild;
  if (!spared_until || !time_) {
    database.execute("DELETE FROM " + identifier(name_));
    return std::nullopt;
  }
  const Field& time = shape_.leaves[*time_];
  const std::string table = identifier(name_);
  const std::string column = identifier(time.name);
  const std::string later_ties =
      ties ? fmt::format(" OR rowid IN (SELECT rowid FROM {} WHERE {} = ?1 ORDER BY rowid LIMIT -1 OFFSET {})", table,
                         column, *ties)
           : "";
  Statement erase(database, fmt::format("DELETE FROM {} WHERE ({} <= ?1) IS NOT 1{}", table, column, later_ties));
  erase.bind(1, timestamp_text(micros_of(*spared_until), time.type));
  erase.step();
  return !ties && Statement(database, "SELECT 1 FROM " + table).step() ? spared_until : std::nullopt;
}

void Table::run(Statement& statement, const Batch& batch, Row row) const {
  std::string text;
  for (size_t index = 0; index < shape_.schema.size(); ++index) {
    const int parameter = static_cast<int>(index) + 1;
    const SqlType& type = shape_.schema[index].type;
    const Column& column = *batch.columns[shape_.offsets[index]];
    text.clear();
    if (column.is_null(row)) {
      statement.bind_null(parameter);
    } else if (type.is_integer() || type.is(TypeKind::boolean)) {
      statement.bind(parameter, column.values<int64_t>()[row]);
    } else if (type.is(TypeKind::decimal)) {
      bind_decimal(statement, parameter,
                   {column.storage() == Storage::int128 ? column.values<Int128>()[row] : column.values<int64_t>()[row],
                    type.scale});
    } else if (type.is_floating() && !std::isnan(column.values<double>()[row])) {
      statement.bind(parameter, column.values<double>()[row]);
    } else if (type.is(TypeKind::timestamp)) {
      statement.bind(parameter, timestamp_text(column.values<int64_t>()[row], type));
    } else {
      // NaN too, which SQLite would turn into NULL.
      writer_.append_value(text, batch, row, index);
      statement.bind(parameter, text);
    }
  }
  statement.step();
}

void Table::apply(Database& database, const ChangeSource& changes, std::optional<Instant> spared_until) const {
  std::vector<std::string> names;
  std::vector<std::string> parameters;
  std::vector<std::string> assignments;
  // IS, unlike = and ON CONFLICT, finds a NULL key.
  std::vector<std::string> conditions{"1"};
  for (size_t column = 0; column < shape_.schema.size(); ++column) {
    names.push_back(identifier(shape_.schema[column].name));
    parameters.push_back(fmt::format("?{}", column + 1));
    const bool is_key = std::ranges::find(key_, column) != key_.end();
    (is_key ? conditions : assignments).push_back(names.back() + (is_key ? " IS " : " = ") + parameters.back());
  }
  if (assignments.empty()) assignments.push_back(names[0] + " = ?1");
  Statement insert(database, fmt::format("INSERT INTO {} ({}) VALUES ({})", identifier(name_), joined(names, ", "),
                                         joined(parameters, ", ")));
  Statement update(database, fmt::format("UPDATE {} SET {} WHERE {}", identifier(name_), joined(assignments, ", "),
                                         joined(conditions, " AND ")));
  Statement erase(database, fmt::format("DELETE FROM {} WHERE {}", identifier(name_), joined(conditions, " AND ")));

  while (const ChangeSetPtr set = changes()) {
    for_each_change(*set, [&](const Batch& batch, Row row, bool is_erased) {
      if (is_erased) return run(erase, batch, row);
      if (spared_until && time_ && instant_at(batch.columns[*time_]->values<int64_t>()[row]) <= *spared_until) return;
      if (shape_.retracts) run(update, batch, row);
      if (!shape_.retracts || database.changed_rows() == 0) run(insert, batch, row);
    });
  }
}

}  // namespace weir::sqlite
