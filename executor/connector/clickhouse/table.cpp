#include "executor/connector/clickhouse/table.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "parser/value/decimal.h"
#include "parser/value/text.h"
#include "parser/value/timestamp_text.h"

namespace weir::clickhouse {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 3> own_columns{
    {{"_key", "String"}, {"_version", "UInt64"}, {"_deleted", "UInt8"}}};

/// Without spaces, `Nullable`, `LowCardinality` and a time zone.
std::string bare_type(std::string type) {
  std::erase(type, ' ');
  for (const std::string_view wrapper : {"LowCardinality(", "Nullable("}) {
    if (type.starts_with(wrapper)) type = type.substr(wrapper.size(), type.size() - wrapper.size() - 1);
  }
  if (type.starts_with("DateTime(")) return "DateTime";
  return type.starts_with("DateTime64(") ? type.substr(0, type.find_first_of(",)")) + ')' : type;
}

bool is_window_bound(const Shape& shape, size_t column) {
  const WindowRole role = shape.traits[shape.offsets[column]].role;
  return shape.window && (role == WindowRole::start || role == WindowRole::end);
}

bool has_whole_seconds(const Shape& shape, size_t column) {
  if (shape.schema[column].type.precision == 0) return true;
  if (!is_window_bound(shape, column) || shape.window->spec.kind == WindowKind::session) return false;
  const WindowSpec& spec = shape.window->spec;
  return std::ranges::all_of(std::array{spec.size, spec.slide, spec.offset},
                             [](Duration time) { return time % std::chrono::seconds{1} == Duration{}; });
}

}  // namespace

Table::Table(Session& session, std::string name, const SinkDefinition& sink)
    : session_(session), name_(std::move(name)), sink_(sink), key_(sink, {}), writer_(sink.shape.schema, {}) {
  for (const auto& [own, type] : own_columns) {
    if (find_field(sink.shape.schema, own))
      throw UserError(ErrorCode::invalid, fmt::format("a ClickHouse sink has a column {} of its own", own), {},
                      "give the view's another name");
  }
}

/// Where an old server has no type that holds every value, it gets text.
std::string Table::type_for(size_t column, bool is_current) const {
  static constexpr std::array integers{"Int8", "Int16", "Int32", "Int64"};
  const SqlType& type = sink_.shape.schema[column].type;
  if (type.is_integer()) return integers.at(static_cast<size_t>(type.kind) - static_cast<size_t>(TypeKind::tinyint));
  if (type.is_floating()) return type.is(TypeKind::real) ? "Float32" : "Float64";
  if (type.is(TypeKind::decimal)) return fmt::format("Decimal({}, {})", type.precision, type.scale);
  if (type.is(TypeKind::boolean)) return is_current ? "Bool" : "UInt8";
  if (type.is(TypeKind::date) && is_current) return "Date32";
  if (type.is(TypeKind::timestamp) && is_current)
    return fmt::format("DateTime64({}, 'UTC')", std::min(type.precision, 6));
  return type.is(TypeKind::timestamp) && has_whole_seconds(sink_.shape, column) ? "DateTime('UTC')" : "String";
}

bool Table::can_hold(const std::string& type, size_t column) const {
  const std::string bare = bare_type(type);
  const SqlType& values = sink_.shape.schema[column].type;
  return bare == "String" || bare == bare_type(type_for(column, false)) || bare == bare_type(type_for(column, true)) ||
         (values.is_integer() && bare == "Int64") || (values.is_floating() && bare == "Float64") ||
         (values.is(TypeKind::decimal) && bare == fmt::format("Decimal(38,{})", values.scale)) ||
         (values.is(TypeKind::timestamp) && bare == "DateTime64(6)") || (values.is(TypeKind::date) && bare == "Date");
}

std::vector<Table::Column> Table::wanted_columns() const {
  std::vector<Column> columns;
  for (size_t column = 0; const Field& field : sink_.shape.schema) {
    const std::string type = type_for(column, session_.is_current());
    columns.push_back({field.name, is_window_bound(sink_.shape, column++) ? type : "Nullable(" + type + ')'});
  }
  for (const auto& [name, type] : own_columns) columns.push_back({name, type});
  return columns;
}

std::vector<Table::Column> Table::present_columns() const {
  std::vector<Column> columns;
  for (const auto& row : session_.select("DESCRIBE TABLE " + identifier(name_))) {
    if (row.at(2) != "MATERIALIZED" && row[2] != "ALIAS") columns.push_back({row[0], row[1]});
  }
  return columns;
}

bool Table::exists() const { return session_.select("EXISTS TABLE " + identifier(name_)).at(0).at(0) == "1"; }

/// A row must keep its place as it changes, and no two may have one.
std::optional<std::string> Table::misfit_of_key(const std::string& sorting_key) const {
  std::set<std::string> key;
  for (const size_t column : sink_.key) key.insert(sink_.shape.schema[column].name);
  const bool is_bracketed = sorting_key.starts_with('(') && sorting_key.ends_with(')');
  size_t covered = 0;
  bool has_own_key = false;
  for (const std::string& quoted :
       split_trimmed(is_bracketed ? sorting_key.substr(1, sorting_key.size() - 2) : sorting_key, ',')) {
    const std::string part = replaced(quoted, "`", "");
    covered += key.count(part);
    has_own_key = has_own_key || part == "_key";
    if (sink_.shape.retracts && !key.contains(part) && find_field(sink_.shape.schema, part))
      return fmt::format("it is ordered by {}, which is not of the view's key", shown(part));
  }
  if (has_own_key || (!sink_.has_unkeyed_rows() && covered == key.size())) return std::nullopt;
  return "its ORDER BY has neither _key nor all of the view's key";
}

std::optional<std::string> Table::misfit() const {
  const std::vector<std::string> about =
      session_
          .select("SELECT engine_full, sorting_key FROM system.tables WHERE database = currentDatabase() AND name = " +
                  literal(name_))
          .at(0);
  const std::string engine = about.at(0).substr(0, about[0].find(')'));
  if (engine.find("ReplacingMergeTree(") == std::string::npos || engine.find("_version") == std::string::npos)
    return "its engine is not ReplacingMergeTree(_version)";
  for (const auto& [name, type] : present_columns()) {
    const Schema& schema = sink_.shape.schema;
    const auto column = static_cast<size_t>(std::ranges::find(schema, name, &Field::name) - schema.begin());
    if (column < schema.size() && !can_hold(type, column))
      return fmt::format("its column {} is {}, which would alter {} values", shown(name), type,
                         to_string(schema[column].type));
    if (name == "_version" && type != "UInt64") return "its _version is not UInt64";
  }
  return misfit_of_key(about.at(1));
}

void Table::create() const {
  std::vector<std::string> columns;
  for (const auto& [name, type] : wanted_columns()) columns.push_back(identifier(name) + ' ' + type);
  std::string order;
  for (const size_t column : sink_.key) {
    if (order.empty() && is_window_bound(sink_.shape, column))
      order = identifier(sink_.shape.schema[column].name) + ", ";
  }
  session_.execute(fmt::format("CREATE TABLE {} ({}) ENGINE = ReplacingMergeTree(_version{}) ORDER BY ({}_key)",
                               identifier(name_), joined(columns, ", "), session_.is_current() ? ", _deleted" : "",
                               order));
}

void Table::prepare(bool may_be_remade, const std::function<void()>& before_change) {
  const bool is_there = exists();
  const std::optional<std::string> reason = is_there ? misfit() : std::nullopt;
  if (reason && !may_be_remade)
    throw UserError(ErrorCode::invalid, fmt::format("the ClickHouse table {} does not fit: {}", shown(name_), *reason),
                    {}, "drop it, or choose another 'table-name'");
  if (reason || !is_there) {
    before_change();
    if (reason) session_.execute("DROP TABLE " + identifier(name_));
    create();
  }
  const std::vector<Column> present = present_columns();
  for (const auto& [name, type] : wanted_columns()) {
    const auto found = std::ranges::find(present, name, &Column::name);
    types_.push_back(found != present.end() ? found->type : type);
    if (found != present.end()) continue;
    before_change();
    session_.execute(fmt::format("ALTER TABLE {} ADD COLUMN {} {}", identifier(name_), identifier(name), type));
  }
}

uint64_t Table::greatest_version() const {
  const Session::Rows rows = session_.select("SELECT max(_version) FROM " + identifier(name_));
  return rows.empty() ? 0 : std::stoull(rows[0].at(0));
}

std::string Table::insertion() const {
  std::vector<std::string> names;
  for (const Column& column : wanted_columns()) names.push_back(identifier(column.name));
  return fmt::format("INSERT INTO {} ({}) FORMAT TabSeparated\n", identifier(name_), joined(names, ", "));
}

/// A column of another zone would take text to be of that, so it gets seconds since 1970.
std::string Table::time_text(int64_t micros, size_t column) const {
  const std::string& type = types_[column];
  const bool is_time = type.find("DateTime") != std::string::npos;
  const bool has_fraction = !is_time || type.find("DateTime64") != std::string::npos;
  std::string text;
  if (!is_time || type.find("'UTC'") != std::string::npos) {
    append_sql_timestamp(text, LocalTime{Duration{micros}},
                         !has_fraction                                   ? 0
                         : sink_.shape.schema[column].type.precision > 3 ? 6
                                                                         : 3);
  } else {
    has_fraction ? append_decimal(text, micros, 6) : append_decimal(text, micros / 1'000'000, 0);
  }
  return text;
}

void Table::append_value(std::string& out, const Batch& batch, Row row, size_t column) const {
  const SqlType& type = sink_.shape.schema[column].type;
  const weir::Column& values = *batch.columns[sink_.shape.offsets[column]];
  if (values.is_null(row)) {
    out += "\\N";
  } else if (type.is(TypeKind::boolean)) {
    out += values.is_true(row) ? '1' : '0';
  } else if (type.is(TypeKind::timestamp)) {
    out += time_text(values.values<int64_t>()[row], column);
  } else if (type.is_floating() && !std::isfinite(values.values<double>()[row])) {
    out += std::isnan(values.values<double>()[row]) ? "nan" : values.values<double>()[row] > 0 ? "inf" : "-inf";
  } else {
    std::string text;
    writer_.append_value(text, batch, row, column);
    append_escaped(out, text);
  }
}

void Table::append_row(std::string& out, const Batch& batch, Row row, uint64_t version, bool is_deleted) const {
  for (size_t column = 0; column < sink_.shape.schema.size(); ++column) {
    append_value(out, batch, row, column);
    out += '\t';
  }
  std::string key;
  key_.append(key, batch, row);
  append_escaped(out, key);
  fmt::format_to(std::back_inserter(out), "\t{}\t{}\n", version, is_deleted ? 1 : 0);
}

void Table::delete_older(uint64_t first_kept, uint64_t version, const Rebuild& rebuild) const {
  std::vector<std::string> copied;
  for (const Column& column : present_columns()) {
    if (column.name != "_version" && column.name != "_deleted") copied.push_back(identifier(column.name));
  }
  std::string sparing;
  if (const std::optional<size_t> time = time_column(sink_); time && rebuild.spares_until) {
    const std::string name = identifier(sink_.shape.schema[*time].name);
    sparing = fmt::format(" AND (isNull({0}) OR assumeNotNull({0}) > {1})", name,
                          literal(time_text(micros_of(*rebuild.spares_until), *time)));
  }
  session_.execute(
      fmt::format("INSERT INTO {0} ({1}, _version, _deleted) SELECT {1}, toUInt64({2}), toUInt8(1) FROM {0} FINAL "
                  "WHERE _deleted = 0 AND _version < {3}{4}",
                  identifier(name_), joined(copied, ", "), version, first_kept, sparing));
}

}  // namespace weir::clickhouse
