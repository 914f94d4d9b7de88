#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// Numeric kinds are in order of widening. Checkpoints store these numbers.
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
  array,
  map,
  json,
};

/// How a column holds its values. Booleans, dates (days), timestamps and intervals (microseconds) are `int64`.
/// `JSON` is its text, and an array or a map is the bytes that nested.h describes.
enum class Storage : uint8_t { int64, float64, int128, string };

struct Field;

struct SqlType {
  SqlType(TypeKind type_kind = TypeKind::null, int digits = 0, int fraction_digits = 0);

  TypeKind kind;
  /// A decimal's digits, or a timestamp's fraction digits.
  int precision;
  int scale;
  std::vector<Field> fields;
  /// Set for an `ARRAY`, and for a `MAP`, whose elements are rows of a key and a value.
  std::shared_ptr<const SqlType> element;

  static SqlType decimal(int precision, int scale);
  static SqlType timestamp(int precision);
  /// Returns the type of an interval that was written in days or weeks. Added to a timestamp, its days are calendar
  /// days, which daylight saving can lengthen or shorten.
  static SqlType calendar_interval() { return {TypeKind::interval, 1}; }
  static SqlType row(std::vector<Field> fields);
  static SqlType array(SqlType element);
  static SqlType map(SqlType key, SqlType value);

  bool is(TypeKind other) const { return kind == other; }
  bool is_integer() const { return kind >= TypeKind::tinyint && kind <= TypeKind::bigint; }
  bool is_floating() const { return kind == TypeKind::real || kind == TypeKind::double_precision; }
  bool is_numeric() const { return kind >= TypeKind::tinyint && kind <= TypeKind::double_precision; }
  bool is_interval() const { return kind == TypeKind::interval || kind == TypeKind::months; }
  bool counts_days() const { return kind == TypeKind::interval && precision != 0; }
  bool is_temporal() const { return kind == TypeKind::date || kind == TypeKind::timestamp; }

  bool is_collection() const { return kind == TypeKind::array || kind == TypeKind::map; }
  /// Whether this is a `ROW`, an `ARRAY`, a `MAP` or `JSON`. Their values are printed as JSON.
  bool is_nested() const { return kind >= TypeKind::row; }
  /// `key_type` and `value_type` are only for a `MAP`.
  const SqlType& key_type() const;
  const SqlType& value_type() const;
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

/// Whether `test` holds for the type, or for any type inside it.
bool any_type(const SqlType& type, bool (*test)(const SqlType&));

/// Returns the greatest value of an integer type. The least is `-integer_max(kind) - 1`.
int64_t integer_max(TypeKind kind);

/// A leaf is one physical column of a batch. Any type but `ROW` takes one leaf. A `ROW` takes a boolean leaf, which is
/// NULL where the row is NULL, followed by the leaves of its fields.
size_t leaf_count(const SqlType& type);
size_t leaf_count(const Schema& schema);
/// Returns the index of each field's first leaf.
std::vector<size_t> offsets_of(const Schema& schema);

/// The leaves in order, named by their dotted paths.
Schema leaves_of(const Schema& schema);

std::vector<Storage> storages_of(const Schema& leaves);
std::vector<std::string> names_of(const Schema& schema);
/// Finds a field by name, ignoring letter case. If several fields differ only in case, `name` must match one exactly.
std::optional<size_t> find_field(const Schema& schema, std::string_view name);

}  // namespace weir
