#pragma once

#include <span>

#include "parser/value/sql_type.h"

namespace weir::postgres {

/// The number by which PostgreSQL knows a type, or a row of its catalogs.
using Oid = uint32_t;

struct Type {
  Oid oid = 0;
  Oid array_oid = 0;
  /// `name` is the name in `pg_type`, such as `int4`. `spelling` is the name in SQL, such as `integer`.
  std::string_view name;
  std::string_view spelling;
  /// The size in bytes of a binary value, or -1 if that varies.
  int16_t size = -1;
  /// The Weir type that values of this type are read as.
  TypeKind kind = TypeKind::string;
};

inline constexpr Oid text_oid = 25;
inline constexpr Oid unknown_oid = 705;
inline constexpr Oid local_timestamp_oid = 1114;
inline constexpr Oid timestamp_oid = 1184;
inline constexpr Oid numeric_oid = 1700;
inline constexpr Oid uuid_oid = 2950;
inline constexpr Oid jsonb_oid = 3802;

/// Returns the types that Weir knows. If several have the same `kind`, Weir sends its values as the first.
std::span<const Type> types();
/// Returns the type with that OID, or for an array's OID the element type. Returns null for an unknown OID.
const Type* find_type(Oid oid);
std::optional<SqlType> type_for(Oid oid);

/// Whether `type` is an array of scalars, which is sent as a PostgreSQL array. Other nested values are sent as `jsonb`.
bool is_plain_array(const SqlType& type);
Oid oid_of(const SqlType& type);
/// Returns PostgreSQL's type modifier, which encodes a decimal's precision and scale or a timestamp's precision. It is
/// -1 for none.
int32_t modifier_of(const SqlType& type);
/// Returns the type's name in PostgreSQL's SQL, such as `numeric(9,2)`.
std::string spelling_of(const SqlType& type);

}  // namespace weir::postgres
