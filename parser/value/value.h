#pragma once

#include <string>
#include <variant>

#include "parser/value/decimal.h"
#include "parser/value/sql_type.h"
#include "parser/value/time_zone.h"

namespace weir {

/// Calls `visit` with a value of the C++ type that `storage` stands for.
template <class Visitor>
decltype(auto) with_storage(Storage storage, Visitor&& visit) {
  switch (storage) {
    case Storage::int64:
      return visit(int64_t{});
    case Storage::float64:
      return visit(double{});
    case Storage::int128:
      return visit(Int128{});
    default:
      return visit(std::string_view{});
  }
}

/// One value outside a column, held in the storage of its type. `monostate` is NULL. Use it for constants, never for
/// rows.
using Value = std::variant<std::monostate, int64_t, double, Int128, std::string>;

inline bool is_null(const Value& value) { return std::holds_alternative<std::monostate>(value); }

/// Returns `units` in the storage of `type`, which is a decimal or an integer type.
Value exact_value(Int128 units, const SqlType& type);

/// Appends a value of `type` as output spells it, with no quotes. An array or a map is JSON.
void append_text(std::string& out, int64_t value, const SqlType& type, const TimeZone& zone);
void append_text(std::string& out, double value, const SqlType& type, const TimeZone& zone);
void append_text(std::string& out, Int128 value, const SqlType& type, const TimeZone& zone);
void append_text(std::string& out, std::string_view value, const SqlType& type, const TimeZone& zone);

std::string to_text(const Value& value, const SqlType& type, const TimeZone& zone = {});

/// Reads a number, `NaN` or an infinity. Nothing for a finite number that is too large for a double.
std::optional<double> parse_double(std::string_view text);

/// Reads `true`, `t`, `yes`, `y`, `1` and their opposites, in any letter case.
std::optional<bool> parse_boolean(std::string_view text);

}  // namespace weir
