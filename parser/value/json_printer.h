#pragma once

#include <cmath>
#include <string>
#include <string_view>

#include "parser/value/nested.h"
#include "parser/value/value.h"

namespace weir {

void append_json_string(std::string& out, std::string_view text);

/// Spells values of any type as JSON.
struct JsonPrinter {
  const TimeZone& zone;
  /// Whether `BIGINT` and `DECIMAL` values, which JavaScript would round, are strings.
  bool quotes_numbers = false;

  /// Appends a value that is neither NULL nor a `ROW`.
  template <class T>
  void append(std::string& out, T value, const SqlType& type) const {
    bool quoted = type.is_temporal() || type.is_interval() ||
                  (quotes_numbers && (type.is(TypeKind::bigint) || type.is(TypeKind::decimal)));
    if constexpr (std::is_same_v<T, double>) quoted = !std::isfinite(value);
    if (quoted) out += '"';
    append_text(out, value, type, zone);
    if (quoted) out += '"';
  }
  void append(std::string& out, std::string_view value, const SqlType& type) const;

 private:
  void append_next(std::string& out, NestedCursor& in, const SqlType& type) const;
  void append_elements(std::string& out, NestedCursor& in, const SqlType& type) const;
};

}  // namespace weir
