#include "client/terminal/statements.h"

#include <algorithm>

namespace weir::client {
namespace {

constexpr size_t npos = std::string_view::npos;

/// The end of the comment, quoted text or single character at `at`; `npos` if it is never closed.
size_t end_of_token(std::string_view script, size_t at) {
  const auto after = [&](std::string_view closing, size_t from) {
    const size_t found = script.find(closing, from);
    return found == npos ? npos : found + closing.size();
  };
  const std::string_view rest = script.substr(at);
  if (rest.starts_with("--")) return std::min(after("\n", at), script.size());
  if (rest.starts_with("/*")) return after("*/", at + 2);
  if ((rest.starts_with("E'") || rest.starts_with("e'")) && (at == 0 || !is_word_character(script[at - 1]))) {
    for (size_t i = 2; i < rest.size(); i += rest[i] == '\\' || rest[i] == '\'' ? 2U : 1U) {
      if (rest[i] == '\'' && !rest.substr(i).starts_with("''")) return at + i + 1;
    }
    return npos;
  }
  if (rest[0] == '$' && (at == 0 || (!is_word_character(script[at - 1]) && script[at - 1] != '$'))) {
    const std::string_view tag{rest.begin() + 1, std::find_if_not(rest.begin() + 1, rest.end(), is_word_character)};
    const std::string_view quote = rest.substr(0, tag.size() + 2);
    if (rest.substr(tag.size() + 1).starts_with('$') && (quote[1] < '0' || quote[1] > '9'))
      return after(quote, at + quote.size());
  }
  return rest[0] == '\'' || rest[0] == '"' || rest[0] == '`' ? after(rest.substr(0, 1), at + 1) : at + 1;
}

bool is_blank(std::string_view rest) {
  return rest.starts_with("--") || rest.starts_with("/*") || std::string_view(" \t\r\n").find(rest[0]) != npos;
}

}  // namespace

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         static_cast<unsigned char>(c) > 127;
}

std::string upper_case(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return upper;
}

Statements::Statements(std::string_view script) {
  if (script.starts_with("\xEF\xBB\xBF")) script.remove_prefix(3);
  size_t lines = 0;
  size_t columns = 0;
  bool is_inside = false;
  for (size_t at = 0; at < script.size();) {
    const std::string_view rest = script.substr(at);
    const size_t end = end_of_token(script, at);
    const std::string_view token = rest.substr(0, end - at);
    if (end == npos) open_sign = is_word_character(rest[0]) ? '\'' : rest[0];
    if (rest[0] == ';') {
      is_inside = false;
    } else if (!is_inside && (!is_blank(rest) || end == npos)) {
      is_inside = true;
      all.push_back(
          {"", upper_case({rest.begin(), std::ranges::find_if_not(rest, is_word_character)}), lines, columns});
    }
    if (is_inside) all.back().sql += token;
    for (const char c : token) {
      lines += c == '\n' ? 1 : 0;
      columns = c == '\n' ? 0 : columns + (starts_character(c) ? 1 : 0);
    }
    at += token.size();
  }
  is_whole = !is_inside;
}

}  // namespace weir::client
