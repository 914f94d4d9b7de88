#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// Numeric kinds are in order of widening.
enum class TypeKind : uint8_t {
  null,
  boolean,
  tinyint,
  smallint,
  integer,
  bigint,
  decimal,
  real,
  double_precision,
  string,
  date,
  timestamp,
  interval,
  months,
  row,
};

/// How a column holds its values. Booleans, dates (days), timestamps and intervals (microseconds) are `int64`.
enum class Storage : uint8_t { int64, float64, int128, string };

struct Field;

struct SqlType {
  SqlType(TypeKind type_kind = TypeKind::null, int digits = 0, int fraction_digits = 0);

  TypeKind kind;
  /// A decimal's digits, or a timestamp's fraction digits.
  int precision;
  int scale;
  std::vector<Field> fields;

  static SqlType decimal(int precision, int scale);
  static SqlType timestamp(int precision);
  /// An interval that was written in days or weeks. Its whole days follow the local clock when it moves a timestamp.
  static SqlType calendar_interval() { return {TypeKind::interval, 1}; }
  static SqlType row(std::vector<Field> fields);

  bool is(TypeKind other) const { return kind == other; }
  bool is_integer() const { return kind >= TypeKind::tinyint && kind <= TypeKind::bigint; }
  bool is_floating() const { return kind == TypeKind::real || kind == TypeKind::double_precision; }
  bool is_numeric() const { return kind >= TypeKind::tinyint && kind <= TypeKind::double_precision; }
  bool is_interval() const { return kind == TypeKind::interval || kind == TypeKind::months; }
  bool counts_days() const { return kind == TypeKind::interval && precision != 0; }
  bool is_temporal() const { return kind == TypeKind::date || kind == TypeKind::timestamp; }

  Storage storage() const;
  bool operator==(const SqlType& other) const;
};

struct Field {
  std::string name;
  SqlType type;

  bool operator==(const Field&) const = default;
};

inline SqlType::SqlType(TypeKind type_kind, int digits, int fraction_digits)
    : kind(type_kind), precision(digits), scale(fraction_digits) {}

using Schema = std::vector<Field>;

std::string to_string(const SqlType& type);

/// The greatest value of an integer type. The least is one below its negative.
int64_t integer_max(TypeKind kind);

/// A value takes one column, its leaf. A `ROW` takes a boolean leaf that is NULL where the row is, then its fields'.
size_t leaf_count(const SqlType& type);
size_t leaf_count(const Schema& schema);

/// The leaves in order, named by their dotted paths.
Schema leaves_of(const Schema& schema);

std::vector<Storage> storages_of(const Schema& leaves);
std::vector<std::string> names_of(const Schema& schema);
std::optional<size_t> find_field(const Schema& schema, std::string_view name);

}  // namespace weir
