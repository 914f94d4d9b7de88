#include "parser/value/sql_type.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/value/decimal.h"
#include "parser/value/text.h"

namespace weir {
namespace {

void append_leaves(Schema& leaves, const Schema& fields, const std::string& prefix) {
  for (const Field& field : fields) {
    const bool nested = field.type.is(TypeKind::row);
    leaves.push_back({prefix + field.name, nested ? SqlType{TypeKind::boolean} : field.type});
    if (nested) append_leaves(leaves, field.type.fields, prefix + field.name + '.');
  }
}

}  // namespace

SqlType SqlType::decimal(int precision, int scale) { return {TypeKind::decimal, precision, scale}; }

SqlType SqlType::timestamp(int precision) { return {TypeKind::timestamp, precision}; }

SqlType SqlType::row(std::vector<Field> fields) {
  SqlType type{TypeKind::row};
  type.fields = std::move(fields);
  return type;
}

SqlType SqlType::array(SqlType element) {
  SqlType type{TypeKind::array};
  type.element = std::make_shared<const SqlType>(std::move(element));
  return type;
}

SqlType SqlType::map(SqlType key, SqlType value) {
  SqlType type = array(row({{"key", std::move(key)}, {"value", std::move(value)}}));
  type.kind = TypeKind::map;
  return type;
}

const SqlType& SqlType::key_type() const { return element->fields[0].type; }

const SqlType& SqlType::value_type() const { return element->fields[1].type; }

Storage SqlType::storage() const {
  if (is_floating()) return Storage::float64;
  if (is(TypeKind::string) || kind > TypeKind::row) return Storage::string;
  return is(TypeKind::decimal) && precision > max_narrow_precision ? Storage::int128 : Storage::int64;
}

// Spelt out, because clang-tidy 16 crashes on the default one, which recurs through `Field`.
bool SqlType::operator==(const SqlType& other) const {
  return kind == other.kind && precision == other.precision && scale == other.scale && fields == other.fields &&
         (element == other.element || *element == *other.element);
}

std::string to_string(const SqlType& type) {
  static constexpr std::array names{"NULL",   "BOOLEAN",   "TINYINT",  "SMALLINT",      "INT",
                                    "BIGINT", "DECIMAL",   "FLOAT",    "DOUBLE",        "STRING",
                                    "DATE",   "TIMESTAMP", "INTERVAL", "INTERVAL MONTH"};
  if (type.is(TypeKind::decimal)) return fmt::format("DECIMAL({},{})", type.precision, type.scale);
  if (type.is(TypeKind::timestamp)) return fmt::format("TIMESTAMP({})", type.precision);
  if (type.is(TypeKind::json)) return "JSON";
  if (type.is(TypeKind::array)) return fmt::format("ARRAY<{}>", to_string(*type.element));
  if (type.is(TypeKind::map))
    return fmt::format("MAP<{}, {}>", to_string(type.key_type()), to_string(type.value_type()));
  if (!type.is(TypeKind::row)) return names.at(static_cast<size_t>(type.kind));
  std::vector<std::string> fields;
  fields.reserve(type.fields.size());
  for (const Field& field : type.fields)
    fields.push_back((is_plain_name(field.name) ? field.name : quoted_with('`', field.name)) + ' ' +
                     to_string(field.type));
  return fmt::format("ROW<{}>", joined(fields, ", "));
}

bool any_type(const SqlType& type, bool (*test)(const SqlType&)) {
  return test(type) || (type.element && any_type(*type.element, test)) ||
         std::ranges::any_of(type.fields, [test](const Field& field) { return any_type(field.type, test); });
}

int64_t integer_max(TypeKind kind) {
  if (kind == TypeKind::tinyint) return INT8_MAX;
  if (kind == TypeKind::smallint) return INT16_MAX;
  return kind == TypeKind::integer ? INT32_MAX : INT64_MAX;
}

size_t leaf_count(const SqlType& type) { return 1 + leaf_count(type.fields); }

size_t leaf_count(const Schema& schema) {
  size_t count = 0;
  for (const Field& field : schema) count += leaf_count(field.type);
  return count;
}

std::vector<size_t> offsets_of(const Schema& schema) {
  std::vector<size_t> firsts(schema.size());
  for (size_t i = 1; i < schema.size(); ++i) firsts[i] = firsts[i - 1] + leaf_count(schema[i - 1].type);
  return firsts;
}

Schema leaves_of(const Schema& schema) {
  Schema leaves;
  append_leaves(leaves, schema, "");
  return leaves;
}

std::vector<Storage> storages_of(const Schema& leaves) {
  std::vector<Storage> storages;
  storages.reserve(leaves.size());
  for (const Field& leaf : leaves) storages.push_back(leaf.type.storage());
  return storages;
}

std::vector<std::string> names_of(const Schema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.size());
  for (const Field& field : schema) names.push_back(field.name);
  return names;
}

std::optional<size_t> find_field(const Schema& schema, std::string_view name) {
  std::optional<size_t> found;
  bool is_unclear = false;
  for (size_t i = 0; i < schema.size(); ++i) {
    if (!same_name(schema[i].name, name)) continue;
    if (schema[i].name == name) return i;
    is_unclear = is_unclear || (found && schema[*found].name != schema[i].name);
    found = found.value_or(i);
  }
  return is_unclear ? std::nullopt : found;
}

}  // namespace weir
