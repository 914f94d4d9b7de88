#include "planner/postgres/types.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "parser/value/decimal.h"

namespace weir::postgres {

std::span<const Type> types() {
  using enum TypeKind;
  static constexpr auto all = std::to_array<Type>({
      {16, 1000, "bool", "boolean", 1, boolean},
      {21, 1005, "int2", "smallint", 2, smallint},
      {23, 1007, "int4", "integer", 4, integer},
      {20, 1016, "int8", "bigint", 8, bigint},
      {700, 1021, "float4", "real", 4, real},
      {701, 1022, "float8", "double precision", 8, double_precision},
      {numeric_oid, 1231, "numeric", "numeric", -1, decimal},
      {text_oid, 1009, "text", "text"},
      {1082, 1182, "date", "date", 4, date},
      {timestamp_oid, 1185, "timestamptz", "timestamp with time zone", 8, timestamp},
      {1186, 1187, "interval", "interval", 16, interval},
      {jsonb_oid, 3807, "jsonb", "jsonb", -1, json},
      {local_timestamp_oid, 1115, "timestamp", "timestamp without time zone", 8, timestamp},
      {114, 199, "json", "json", -1, json},
      {26, 1028, "oid", "oid", 4, bigint},
      {18, 1002, "char", "\"char\"", 1},
      {19, 1003, "name", "name", 64},
      {1042, 1014, "bpchar", "character"},
      {1043, 1015, "varchar", "character varying"},
      {uuid_oid, 2951, "uuid", "uuid", 16},
  });
  return all;
}

const Type* find_type(Oid oid) {
  const auto found =
      std::ranges::find_if(types(), [oid](const Type& type) { return type.oid == oid || type.array_oid == oid; });
  return found != types().end() ? &*found : nullptr;
}

std::optional<SqlType> type_for(Oid oid) {
  const Type* known = find_type(oid);
  if (known == nullptr) return std::nullopt;
  SqlType type = known->kind == TypeKind::decimal     ? SqlType::decimal(max_decimal_precision, 9)
                 : known->kind == TypeKind::timestamp ? SqlType::timestamp(6)
                                                      : SqlType{known->kind};
  return oid == known->oid ? type : SqlType::array(std::move(type));
}

bool is_plain_array(const SqlType& type) { return type.is(TypeKind::array) && !type.element->is_nested(); }

Oid oid_of(const SqlType& type) {
  using enum TypeKind;
  if (is_plain_array(type)) return find_type(oid_of(*type.element))->array_oid;
  const TypeKind kind = type.is_nested()   ? json
                        : type.is(null)    ? string
                        : type.is(tinyint) ? smallint
                        : type.is(months)  ? interval
                                           : type.kind;
  return std::ranges::find(types(), kind, &Type::kind)->oid;
}

int32_t modifier_of(const SqlType& type) {
  if (is_plain_array(type)) return modifier_of(*type.element);
  if (type.is(TypeKind::decimal)) return type.precision * 65536 + type.scale + 4;
  return type.is(TypeKind::timestamp) && type.precision < 6 ? type.precision : -1;
}

std::string spelling_of(const SqlType& type) {
  if (is_plain_array(type)) return spelling_of(*type.element) + "[]";
  if (type.is(TypeKind::decimal)) return fmt::format("numeric({},{})", type.precision, type.scale);
  if (modifier_of(type) >= 0) return fmt::format("timestamp({}) with time zone", type.precision);
  return std::string(find_type(oid_of(type))->spelling);
}

}  // namespace weir::postgres
