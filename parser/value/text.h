#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

constexpr bool is_digit(char c) { return static_cast<unsigned char>(c - '0') < 10; }
constexpr bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
constexpr bool is_utf8_continuation(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }
constexpr bool is_letter(char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; }

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Names are equal when they differ at most in the case of ASCII letters.
bool same_name(std::string_view a, std::string_view b);
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

std::vector<std::string> split_trimmed(std::string_view text, char separator);
std::string joined(std::span<const std::string> parts, std::string_view separator);

/// Returns `text` with `by` in place of each `part`. `part` must not be empty.
std::string replaced(std::string_view text, std::string_view part, std::string_view by);

/// Puts `text` in quotes and doubles the quotes inside it, as SQL and CSV do.
std::string quoted_with(char quote, std::string_view text);

/// Whether `name` has only letters, digits and underscores, and does not start with a digit.
bool is_plain_name(std::string_view name);

size_t count_code_points(std::string_view text);

/// The size of the valid UTF-8 sequence that `text` starts with, or 0.
size_t utf8_sequence_size(std::string_view text);

/// Escapes control characters and invalid UTF-8, so that the text is safe in a message or on a terminal.
std::string printable(std::string_view text);

/// Spells a user's value for a message: printable, in double quotes, and cut short if it is long.
std::string shown(std::string_view value);

/// Returns text such as `1 row` or `2 rows`.
std::string counted(uint64_t count, std::string_view noun);

/// Returns the candidate that is closest to `name`, if only a few typing mistakes separate them.
std::optional<std::string> nearest_name(std::string_view name, std::span<const std::string> candidates);

}  // namespace weir
