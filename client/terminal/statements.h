#pragma once

#include <string>
#include <vector>

namespace weir::client {

/// A script cut at the semicolons that are outside quotes and comments.
struct Statements {
  struct Statement {
    std::string sql;
    /// The statement's first word, in capitals.
    std::string first_word{};
    /// How many lines of the script come before the statement, and how many characters on its own line.
    size_t lines = 0;
    size_t columns = 0;

    /// Returns the statement, padded with line ends and spaces so that errors give its place in the whole script.
    std::string in_place() const { return std::string(lines, '\n').append(columns, ' ') + sql; }
  };

  explicit Statements(std::string_view script);

  std::vector<Statement> all;
  /// Whether the script is complete, which means that it does not end inside a quote, a comment or a statement.
  bool is_whole = true;
  /// If the script ends inside a quote or a comment, the character that opened it. Otherwise 0.
  char open_sign = 0;
};

bool is_word_character(char c);
constexpr bool starts_character(char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U; }
std::string upper_case(std::string_view text);

}  // namespace weir::client
