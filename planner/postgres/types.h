#pragma once

#include <span>

#include "parser/value/sql_type.h"

namespace weir::postgres {

/// The number by which PostgreSQL knows a type, or a row of its catalogs.
using Oid = uint32_t;

struct Type {
  Oid oid = 0;
  Oid array_oid = 0;
  /// As in `pg_type`, and as in SQL.
  std::string_view name;
  std::string_view spelling;
  /// Of a binary value, or -1 if that varies.
  int16_t size = -1;
  /// What Weir reads its values as.
  TypeKind kind = TypeKind::string;
};

inline constexpr Oid text_oid = 25;
inline constexpr Oid unknown_oid = 705;
inline constexpr Oid local_timestamp_oid = 1114;
inline constexpr Oid timestamp_oid = 1184;
inline constexpr Oid numeric_oid = 1700;
inline constexpr Oid uuid_oid = 2950;
inline constexpr Oid jsonb_oid = 3802;

/// Those that Weir knows. Of several of one kind, the first is what Weir's values are sent as.
std::span<const Type> types();
/// The type of that number, or that of its elements. Null if Weir knows neither.
const Type* find_type(Oid oid);
std::optional<SqlType> type_for(Oid oid);

/// Whether it is an array that PostgreSQL has too. Other nested values are sent as `jsonb`.
bool is_plain_array(const SqlType& type);
Oid oid_of(const SqlType& type);
/// A decimal's precision and scale, or a timestamp's precision, in one number. It is -1 for none.
int32_t modifier_of(const SqlType& type);
/// Such as `numeric(9,2)`.
std::string spelling_of(const SqlType& type);

}  // namespace weir::postgres
