#pragma once

#include <string>
#include <vector>

namespace weir::client {

/// A script cut at the semicolons that are outside quotes and comments.
struct Statements {
  struct Statement {
    std::string sql;
    /// In capitals.
    std::string first_word{};
    /// How many stand before it.
    size_t lines = 0;
    size_t columns = 0;

    /// With line ends and spaces in place of what stood before it, so that an error has its place in the script.
    std::string in_place() const { return std::string(lines, '\n').append(columns, ' ') + sql; }
  };

  explicit Statements(std::string_view script);

  std::vector<Statement> all;
  /// Whether it ends in no quote, comment or statement.
  bool is_whole = true;
  /// The sign that opened the quote or comment that it ends in, or 0.
  char open_sign = 0;
};

bool is_word_character(char c);
constexpr bool starts_character(char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U; }
std::string upper_case(std::string_view text);

}  // namespace weir::client
