#include "executor/connector/postgres/remote_table.h"

#include <fmt/format.h>

#include "parser/value/text.h"

namespace weir::postgres {

TableName::TableName(const Options& options, const std::string& fallback)
    : schema(options.text("schema-name", "")), name(options.text("table-name", fallback)) {
  const size_t dot = name.find('.');
  if (dot == std::string::npos || !schema.empty() || !options.has("table-name")) return;
  schema = name.substr(0, dot);
  name.erase(0, dot + 1);
}

std::span<const Field> own_fields(const StreamDefinition& stream) {
  // The copy of a looked-up table ends with a key that Weir makes.
  return std::span(stream.input).first(stream.positional_fields() - (stream.copied_key ? 1 : 0));
}

std::optional<RemoteTable> RemoteTable::find(Connection& connection, const TableName& name) {
  const Result found = connection.run(
      "SELECT c.oid, format('%I.%I', n.nspname, c.relname), c.relkind, a.attname, a.attnum, b.oid, "
      "CASE WHEN t.typtype = 'd' THEN t.typtypmod ELSE a.atttypmod END, format_type(a.atttypid, a.atttypmod), "
      "format('%s.%I', b.typnamespace::regnamespace, b.typname), a.attnotnull, a.atthasdef OR a.attidentity <> '', "
      "a.attgenerated <> '' "
      "FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid JOIN "
      "pg_type t ON t.oid = a.atttypid "
      "JOIN pg_type b ON b.oid = CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.oid END "
      "WHERE c.oid = COALESCE(to_regclass($1), to_regclass(lower($1))) AND a.attnum > 0 AND NOT a.attisdropped ORDER "
      "BY a.attnum",
      {name.sql()});
  if (found.rows() == 0) return std::nullopt;
  RemoteTable table{found.number(0, 0), found.text(0, 1), found.text(0, 2).at(0)};
  for (int row = 0; row < found.rows(); ++row)
    table.columns.push_back({found.text(row, 3), found.number(row, 4), static_cast<Oid>(found.number(row, 5)),
                             static_cast<int32_t>(found.number(row, 6)), found.text(row, 7), found.text(row, 8),
                             found.flag(row, 9), found.flag(row, 10), found.flag(row, 11)});
  return table;
}

RemoteTable RemoteTable::get(Connection& connection, const TableName& name) {
  std::optional<RemoteTable> table = find(connection, name);
  if (!table) throw Obstacle("PostgreSQL has no table " + printable(name.sql()), "see 'table-name'");
  return std::move(*table);
}

const RemoteColumn* RemoteTable::column(std::string_view name) const {
  auto found = std::ranges::find(columns, name, &RemoteColumn::name);
  if (found == columns.end())
    found = std::ranges::find_if(columns, [name](const RemoteColumn& each) { return same_name(each.name, name); });
  return found != columns.end() ? &*found : nullptr;
}

std::vector<const RemoteColumn*> RemoteTable::columns_for(const StreamDefinition& stream) const {
  std::vector<const RemoteColumn*> found;
  for (const Field& field : own_fields(stream)) {
    if (found.emplace_back(column(field.name)) != nullptr) continue;
    std::vector<std::string> names(columns.size());
    std::ranges::transform(columns, names.begin(), &RemoteColumn::name);
    throw Obstacle(fmt::format("PostgreSQL's table {} has no column {}", printable(sql), shown(field.name)),
                   suggestion(field.name, names));
  }
  return found;
}

std::string RemoteTable::copy_sql(std::span<const RemoteColumn* const> wanted, bool only) const {
  std::vector<std::string> names(wanted.size());
  std::ranges::transform(wanted, names.begin(),
                         [](const RemoteColumn* each) { return each != nullptr ? quoted_name(each->name) : "NULL"; });
  return fmt::format("COPY (SELECT {} FROM {}{}) TO STDOUT", joined(names, ", "), only && kind == 'r' ? "ONLY " : "",
                     sql);
}

}  // namespace weir::postgres
