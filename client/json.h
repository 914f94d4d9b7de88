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
  /// What it is called in the object that it is a member of.
  std::string name{};

  /// Throws `std::invalid_argument` if it is not JSON.
  static Json parse(std::string_view json);
  static Json string(std::string text) { return {Kind::string, std::move(text)}; }

  bool is_null() const { return kind == Kind::null; }
  /// The first member of that name, or null.
  const Json& operator[](std::string_view member) const;

  std::string dump() const;
  /// For a cell of a table: nothing for null, a string with no quotes, and anything else as JSON.
  std::optional<std::string> plain() const;

  bool operator==(const Json&) const = default;
};

}  // namespace weir::client
