#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir::client {

/// A JSON value as it was sent: numbers keep their spelling, and members their order.
struct Json {
  enum class Kind : uint8_t { null, boolean, number, string, array, object };

  Kind kind = Kind::null;
  /// A string's characters, or how a number or a boolean is spelt.
  std::string text{};
  /// An array's elements, or an object's values.
  std::vector<Json> items{};
  /// The value's key, if it is a member of an object.
  std::string name{};

  /// Throws `std::invalid_argument` if the text is not JSON.
  static Json parse(std::string_view json);
  static Json string(std::string text) { return {Kind::string, std::move(text)}; }

  bool is_null() const { return kind == Kind::null; }
  /// Returns the first member with that name, or a JSON null if there is none.
  const Json& operator[](std::string_view member) const;

  std::string dump() const;
  /// Returns the text for a table's cell: nothing for null, a string without its quotes, and anything else as JSON.
  std::optional<std::string> plain() const;

  bool operator==(const Json&) const = default;
};

}  // namespace weir::client
