#include "executor/connector/clickhouse/table_layout.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "parser/value/text.h"

namespace weir::clickhouse {
namespace {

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

/// Returns the words and quoted names in an expression, but for the names of functions and the contents of strings.
std::vector<std::string> names_in(const std::string& expression) {
  static const RE2 token(R"re('(?:[^'\\]|\\.)*'|`((?:[^`\\]|\\.)*)`|(\w+)(\()?|(?s:.))re");
  std::vector<std::string> names;
  std::string quoted;
  std::string word;
  std::string bracket;
  for (re2::StringPiece rest(expression); RE2::Consume(&rest, token, &quoted, &word, &bracket);) {
    if (!quoted.empty()) names.push_back(unescaped(quoted).value_or(""));
    if (!word.empty() && bracket.empty()) names.push_back(word);
  }
  return names;
}

std::string in_this_database(std::string_view column, const std::string& table) {
  return fmt::format("WHERE database = currentDatabase() AND {} = {}", column, literal(table));
}

}  // namespace

std::string TableColumn::bare_type() const {
  std::string bare = replaced(type, " ", "");
  for (const std::string_view wrapper : {"LowCardinality(", "Nullable("}) {
    if (bare.starts_with(wrapper)) bare = bare.substr(wrapper.size(), bare.size() - wrapper.size() - 1);
  }
  if (bare.starts_with("DateTime(")) return "DateTime";
  return bare.starts_with("DateTime64(") ? bare.substr(0, bare.find_first_of(",)")) + ')' : bare;
}

TableLayout::TableLayout(Session& session, std::string name, const SinkDefinition& sink)
    : session_(session), name_(std::move(name)), sink_(sink) {
  for (const auto& [own, type] : own_columns) {
    if (find_field(sink.shape.schema, own))
      throw Obstacle(fmt::format("a ClickHouse sink has a column {} of its own", own), "give the view's another name");
  }
}

/// Where an old server has no type that holds every value, it gets text.
std::string TableLayout::type_for(size_t column, bool is_current) const {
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

bool TableLayout::can_hold(const TableColumn& stored, size_t column) const {
  const std::string bare = stored.bare_type();
  const SqlType& values = sink_.shape.schema[column].type;
  const auto is_usual = [&](bool is_current) {
    return bare == TableColumn{"", type_for(column, is_current)}.bare_type();
  };
  return bare == "String" || is_usual(false) || is_usual(true) || (values.is_integer() && bare == "Int64") ||
         (values.is_floating() && bare == "Float64") ||
         (values.is(TypeKind::decimal) && bare == fmt::format("Decimal(38,{})", values.scale)) ||
         (values.is(TypeKind::timestamp) && bare == "DateTime64(6)") || (values.is(TypeKind::date) && bare == "Date");
}

std::vector<TableColumn> TableLayout::wanted_columns() const {
  std::vector<TableColumn> columns;
  for (size_t column = 0; const Field& field : sink_.shape.schema) {
    const std::string type = type_for(column, session_.is_current());
    columns.push_back({field.name, is_window_bound(sink_.shape, column++) ? type : "Nullable(" + type + ')'});
  }
  for (const auto& [name, type] : own_columns) columns.push_back({name, type});
  return columns;
}

bool TableLayout::exists() const {
  return !session_.select("name", "FROM system.tables " + in_this_database("name", name_)).empty();
}

const TableColumn* TableLayout::find(std::string_view column) const {
  const auto found = std::ranges::find(columns_, column, &TableColumn::name);
  return found == columns_.end() ? nullptr : &*found;
}

std::vector<TableColumn> TableLayout::users_columns() const {
  std::vector<TableColumn> columns = columns_;
  std::erase_if(columns, [wanted = wanted_columns()](const TableColumn& column) {
    return column.is_computed || std::ranges::count(wanted, column.name, &TableColumn::name) > 0;
  });
  return columns;
}

bool TableLayout::is_sorted_by(std::string_view column) const { return std::ranges::count(sorting_key_, column) > 0; }

Obstacle TableLayout::misfit(const std::string& reason, std::string hint) const {
  return Obstacle(fmt::format("the ClickHouse table {} does not fit: {}", shown(name_), reason), std::move(hint));
}

Obstacle TableLayout::misfit_for_null(const std::string& column) const {
  return misfit(fmt::format("its column {} is not Nullable, and the view can have NULL there", shown(column)),
                "declare that column NOT NULL in the stream, leave its NULLs out with WHERE, or make the table's "
                "column Nullable");
}

void TableLayout::check_columns(bool must_fit_every_row) const {
  for (size_t column = 0; column < sink_.shape.schema.size(); ++column) {
    const auto& [name, type] = sink_.shape.schema[column];
    const TableColumn* stored = find(name);
    if (stored == nullptr) continue;
    if (stored->is_computed) throw misfit(fmt::format("its column {} is computed", shown(name)));
    if (!can_hold(*stored, column))
      throw misfit(
          fmt::format("its column {} is {}, which would alter {} values", shown(name), stored->type, to_string(type)));
    if (must_fit_every_row && !stored->is_nullable() && sink_.may_be_null[column]) throw misfit_for_null(name);
  }
  for (const auto& [name, type] : own_columns) {
    const TableColumn* stored = find(name);
    const bool is_flag = stored != nullptr && std::string_view(type) == "UInt8" && stored->type == "Bool";
    if (stored != nullptr && !is_flag && (stored->is_computed || stored->bare_type() != type))
      throw misfit(fmt::format("its {} is not {}", name, type));
  }
}

/// The versions of a row replace each other only if they agree in these expressions.
void TableLayout::check_key(const std::string& what, const std::string& expression) const {
  const Schema& schema = sink_.shape.schema;
  for (const std::string& name : names_in(expression)) {
    const auto column = static_cast<size_t>(std::ranges::find(schema, name, &Field::name) - schema.begin());
    const bool stays = column < schema.size() && (!sink_.shape.retracts || std::ranges::count(sink_.key, column) > 0);
    if (!stays && name != "_key" && find(name) != nullptr)
      throw misfit(fmt::format("it is {} {}, which is not of the view's key", what, shown(name)));
  }
}

void TableLayout::inspect(bool must_fit_every_row) {
  const std::vector<std::string> about =
      session_
          .select("engine_full, sorting_key, partition_key", "FROM system.tables " + in_this_database("name", name_))
          .at(0);
  const std::string engine = about[0].substr(0, about[0].find(')'));
  if (engine.find("ReplacingMergeTree(") == std::string::npos || engine.find("_version") == std::string::npos)
    throw misfit("its engine is not ReplacingMergeTree(_version)");
  columns_.clear();
  for (const std::vector<std::string>& row :
       session_.select("name, type, default_kind", "FROM system.columns " + in_this_database("table", name_)))
    columns_.push_back({row[0], row[1], !row[2].empty() && row[2] != "DEFAULT"});
  const std::string& sorting = about[1];
  sorting_key_ = split_trimmed(
      sorting.starts_with('(') && sorting.ends_with(')') ? sorting.substr(1, sorting.size() - 2) : sorting, ',');
  for (std::string& part : sorting_key_) part = replaced(part, "`", "");

  const bool has_view_key = !sink_.key.empty() && std::ranges::all_of(sink_.key, [this](size_t column) {
    return is_sorted_by(sink_.shape.schema[column].name);
  });
  if (!has_view_key && !is_sorted_by("_key")) throw misfit("its ORDER BY has neither _key nor all of the view's key");
  check_key("ordered by", sorting);
  check_key("partitioned by", about[2]);
  check_columns(must_fit_every_row);
}

void TableLayout::create() const {
  std::vector<std::string> columns;
  for (const TableColumn& column : wanted_columns()) columns.push_back(identifier(column.name) + ' ' + column.type);
  std::string order;
  for (const size_t column : sink_.key) {
    if (order.empty() && is_window_bound(sink_.shape, column))
      order = identifier(sink_.shape.schema[column].name) + ", ";
  }
  session_.execute(fmt::format("CREATE TABLE {} ({}) ENGINE = ReplacingMergeTree(_version{}) ORDER BY ({}_key)",
                               identifier(name_), joined(columns, ", "), session_.is_current() ? ", _deleted" : "",
                               order));
}

void TableLayout::prepare() {
  if (!exists()) create();
  inspect(false);
  for (const TableColumn& column : wanted_columns()) {
    if (find(column.name) != nullptr) continue;
    session_.execute(
        fmt::format("ALTER TABLE {} ADD COLUMN {} {}", identifier(name_), identifier(column.name), column.type));
    columns_.push_back(column);
  }
}

}  // namespace weir::clickhouse
