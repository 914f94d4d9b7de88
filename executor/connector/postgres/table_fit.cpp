#include "executor/connector/postgres/table_fit.h"

#include <fmt/format.h>

#include "parser/value/text.h"

namespace weir::postgres {
namespace {

enum class Fit : uint8_t { holds, may_refuse, alters };

Obstacle misfit(const RemoteTable& table, const std::string& reason,
                std::string hint = "change the table, or choose another 'table-name'") {
  return Obstacle(fmt::format("PostgreSQL's table {} does not fit: {}", printable(table.sql), reason), std::move(hint));
}

int whole_digits(const SqlType& type) {
  return type.is_integer() ? static_cast<int>(std::to_string(integer_max(type.kind)).size())
                           : type.precision - type.scale;
}

Fit fit_of_number(const SqlType& own, const SqlType& theirs, int32_t modifier) {
  if (own.is_floating()) return theirs.is_floating() && theirs.kind >= own.kind ? Fit::holds : Fit::alters;
  if (theirs.is_floating())
    return theirs.is(TypeKind::double_precision) && whole_digits(own) + own.scale <= 15 ? Fit::holds : Fit::alters;
  if (theirs.is_integer() && own.is_integer()) return theirs.kind >= own.kind ? Fit::holds : Fit::may_refuse;
  if (theirs.is(TypeKind::decimal) && modifier < 4) return Fit::holds;
  const int scale = theirs.is_integer() ? 0 : (modifier - 4) % 65536;
  const int digits = theirs.is_integer() ? whole_digits(theirs) - 1 : (modifier - 4) / 65536 - scale;
  return scale < own.scale || scale > 1000 ? Fit::alters : digits >= whole_digits(own) ? Fit::holds : Fit::may_refuse;
}

/// Text that is too long for a `varchar(n)` is refused aloud, and no type of Weir's could rule it out.
Fit fit_of(const SqlType& own, Oid oid, int32_t modifier) {
  const Type* const known = find_type(oid);
  if (known == nullptr) return Fit::alters;
  if (oid == known->oid && (known->name == "text" || known->name == "varchar")) return Fit::holds;
  if (oid == known->array_oid) return is_plain_array(own) ? fit_of(*own.element, known->oid, modifier) : Fit::alters;
  const SqlType theirs{known->kind};
  if (own.is_numeric() && theirs.is_numeric()) return fit_of_number(own, theirs, modifier);
  if (own.is(TypeKind::timestamp))
    return theirs.is(TypeKind::timestamp) && (modifier < 0 || modifier >= own.precision) ? Fit::holds : Fit::alters;
  return oid_of(own) == oid_of(theirs) && !theirs.is(TypeKind::string) ? Fit::holds : Fit::alters;
}

void check_keys(Connection& connection, const RemoteTable& table, const SinkDefinition& sink) {
  std::set<std::string> wanted;
  for (const size_t column : sink.key) {
    const RemoteColumn* own = table.column(sink.shape.schema[column].name);
    wanted.insert(own != nullptr ? own->name : sink.shape.schema[column].name);
  }
  const Result found = connection.run(
      "SELECT i.indexrelid, a.attname, i.indpred IS NULL AND i.indexprs IS NULL FROM pg_index i JOIN pg_attribute a ON "
      "a.attrelid = i.indrelid "
      "AND a.attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1]) WHERE i.indrelid = $1 AND i.indisunique",
      {std::to_string(table.oid)});
  std::map<std::pair<int64_t, bool>, std::set<std::string>> keys;
  for (int row = 0; row < found.rows(); ++row)
    keys[{found.number(row, 0), found.flag(row, 2)}].insert(found.text(row, 1));
  const std::string needed = wanted.empty() ? "none" : printable(fmt::format("({})", fmt::join(wanted, ", ")));
  bool has_key = wanted.empty();
  for (const auto& [index, columns] : keys) {
    // A key of the table's own is in nobody's way.
    const bool is_ours = std::ranges::any_of(
        columns, [&](const std::string& name) { return find_field(sink.shape.schema, name).has_value(); });
    if (is_ours && columns != wanted)
      throw misfit(table, fmt::format("it has the key ({}), but the view's is {}",
                                      printable(fmt::format("{}", fmt::join(columns, ", "))), needed));
    has_key = has_key || (is_ours && index.second);
  }
  if (!has_key) throw misfit(table, "it lacks a PRIMARY KEY or a UNIQUE constraint on the view's key " + needed);
}

/// Nothing that is known of the view's rows could show that they all pass such a constraint.
void check_constraints(Connection& connection, const RemoteTable& table, const Schema& schema) {
  const Result found = connection.run(
      "SELECT a.attname, pg_get_constraintdef(c.oid) FROM pg_constraint c JOIN pg_attribute a ON a.attrelid = "
      "c.conrelid AND a.attnum = ANY (c.conkey) WHERE c.conrelid = $1 AND c.contype IN ('c', 'x') UNION ALL "
      "SELECT a.attname, pg_get_indexdef(i.indexrelid) FROM pg_index i JOIN pg_depend d ON d.classid = "
      "'pg_class'::regclass AND d.objid = i.indexrelid AND d.refobjid = i.indrelid JOIN pg_attribute a ON a.attrelid = "
      "i.indrelid AND a.attnum = d.refobjsubid WHERE i.indrelid = $1 AND i.indisunique AND i.indexprs IS NOT NULL",
      {std::to_string(table.oid)});
  for (int row = 0; row < found.rows(); ++row) {
    if (find_field(schema, found.text(row, 0)))
      throw misfit(table, fmt::format("its {} could refuse a row of the view", printable(found.text(row, 1))),
                   "take that out of the table, and leave such rows out of the view with WHERE");
  }
}

}  // namespace

std::vector<size_t> check_fit(Connection& connection, const RemoteTable& table, const SinkDefinition& sink,
                              bool must_fit_every_row) {
  if (table.kind != 'r' && table.kind != 'p') throw misfit(table, "it is a view or a foreign table");
  const Schema& schema = sink.shape.schema;
  std::vector<size_t> missing;
  for (size_t i = 0; i < schema.size(); ++i) {
    const RemoteColumn* const column = table.column(schema[i].name);
    if (column == nullptr) missing.push_back(i);
    if (column == nullptr) continue;
    const Fit fit = fit_of(schema[i].type, column->type, column->modifier);
    if (column->is_generated) throw misfit(table, fmt::format("its column {} is generated", shown(column->name)));
    if (fit == Fit::alters || (fit == Fit::may_refuse && must_fit_every_row))
      throw misfit(table,
                   fmt::format("its column {} is {}, which cannot hold every {}", shown(column->name),
                               printable(column->spelling), to_string(schema[i].type)),
                   fmt::format("CAST the view's column, or give the table's the type {}", spelling_of(schema[i].type)));
    if (must_fit_every_row && column->is_not_null && sink.may_be_null[i])
      throw misfit(
          table, fmt::format("its column {} is NOT NULL, and the view can have NULL there", shown(column->name)),
          "declare that column NOT NULL in the stream, leave its NULLs out with WHERE, or let the table take NULL");
  }
  for (const RemoteColumn& column : table.columns) {
    if (column.is_not_null && !column.has_default && !find_field(schema, column.name))
      throw misfit(table, fmt::format("its column {} is NOT NULL, and the view lacks it", shown(column.name)));
  }
  check_keys(connection, table, sink);
  if (must_fit_every_row) check_constraints(connection, table, schema);
  return missing;
}

std::string creation_sql(const TableName& name, const SinkDefinition& sink, int server_version) {
  const Schema& schema = sink.shape.schema;
  std::vector<std::string> parts(schema.size());
  std::ranges::transform(schema, parts.begin(),
                         [](const Field& field) { return quoted_name(field.name) + ' ' + spelling_of(field.type); });
  std::vector<std::string> key(sink.key.size());
  std::ranges::transform(sink.key, key.begin(), [&schema](size_t column) { return quoted_name(schema[column].name); });
  // A primary key cannot have NULL.
  const bool may_have_null = std::ranges::any_of(sink.key, [&sink](size_t column) { return sink.may_be_null[column]; });
  const char* const constraint = !may_have_null             ? "PRIMARY KEY"
                                 : server_version >= 150000 ? "UNIQUE NULLS NOT DISTINCT"
                                                            : "UNIQUE";
  if (!key.empty()) parts.push_back(fmt::format("{} ({})", constraint, joined(key, ", ")));
  // With no identity, a publication of all tables would make its updates fail.
  return fmt::format(
      "CREATE TABLE {} ({}){}", name.sql(), joined(parts, ", "),
      may_have_null || key.empty() ? fmt::format("; ALTER TABLE {} REPLICA IDENTITY FULL", name.sql()) : "");
}

}  // namespace weir::postgres
