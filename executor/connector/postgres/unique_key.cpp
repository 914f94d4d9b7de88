#include "executor/connector/postgres/unique_key.h"

#include <fmt/format.h>

#include "parser/value/text.h"
#include "planner/shape/keys.h"

namespace weir::postgres {
namespace {

/// Returns true if different values of the column are sure to stay different as values of the type `own`.
bool keeps_values_apart(const RemoteColumn& column, const SqlType& own) {
  if (own.is(TypeKind::string)) return true;
  const std::optional<SqlType> theirs = type_for(column.type);
  if (!theirs || own.is_nested()) return false;
  if (theirs->is_integer()) return own.is_integer() || own.is(TypeKind::decimal);
  if (theirs->is(TypeKind::decimal)) {
    const int scale = column.modifier < 4 ? INT_MAX : (column.modifier - 4) % 65536;
    return own.is_integer() ? scale == 0 : own.is(TypeKind::decimal) && scale <= own.scale;
  }
  if (theirs->kind != own.kind) return false;
  return !own.is(TypeKind::timestamp) || (column.modifier < 0 ? 6 : column.modifier) <= own.precision;
}

}  // namespace

KeyRisk key_risk(Connection& connection, const RemoteTable& table, const StreamDefinition& stream) {
  const std::vector<const RemoteColumn*> columns = table.columns_for(stream);
  std::set<int64_t> numbers;
  for (const size_t field : key_fields(stream)) {
    if (!keeps_values_apart(*columns[field], stream.input[field].type)) return KeyRisk::merges;
    numbers.insert(columns[field]->number);
  }
  // An expression in an index has the column number 0, so such an index never counts.
  const Result indexes = connection.run(
      "SELECT FROM pg_index WHERE indrelid = $1 AND indisunique AND indisvalid AND indpred IS NULL "
      "AND (indkey::int2[])[0:indnkeyatts - 1] <@ $2::int2[]",
      {std::to_string(table.oid), fmt::format("{{{}}}", fmt::join(numbers, ","))});
  return indexes.rows() > 0 ? KeyRisk::none : KeyRisk::repeats;
}

RepeatedKey::RepeatedKey(const RemoteTable& table, const std::string& key)
    : Obstacle(
          fmt::format("several rows of PostgreSQL's table {} have the key {}, so they would replace each other",
                      printable(table.sql), shown(key)),
          "remove the extra rows there, or give Weir's table a PRIMARY KEY whose columns and types tell them apart") {}

}  // namespace weir::postgres
