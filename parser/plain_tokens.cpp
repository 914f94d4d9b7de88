#include "parser/plain_tokens.h"

#include <algorithm>

#include "parser/value/text.h"

namespace weir::syntax {

std::string_view leading_word(std::string_view text) {
  const auto in_word = [](char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '$' || static_cast<unsigned char>(c) > 127;
  };
  return text.substr(0, static_cast<size_t>(std::ranges::find_if_not(text, in_word) - text.begin()));
}

std::string_view dollar_quote(std::string_view text) {
  if (text.size() < 2 || text[0] != '$' || is_digit(text[1])) return {};
  const size_t last = text.find('$', 1);
  const std::string_view tag = text.substr(0, last == std::string_view::npos ? 0 : last + 1);
  return leading_word(tag).size() == tag.size() ? tag : std::string_view{};
}

std::string_view take_token(std::string_view& text) {
  size_t last = 0;
  if (text.starts_with("--")) {
    last = text.find('\n');
  } else if (text.starts_with("/*")) {
    last = std::min(text.find("*/", 2), text.size()) + 1;
  } else if (text.starts_with("E'") || text.starts_with("e'")) {
    for (last = 2; last < text.size() && (text[last] != '\'' || text.substr(last).starts_with("''"));)
      last += text[last] == '\\' || text[last] == '\'' ? 2 : 1;
  } else if (const std::string_view tag = dollar_quote(text); !tag.empty()) {
    last = std::min(text.find(tag, tag.size()), text.size()) + tag.size() - 1;
  } else if (const std::string_view word = leading_word(text); !word.empty()) {
    last = word.size() - 1;
  } else if (const char quote = text[0]; quote == '\'' || quote == '"' || quote == '`') {
    last = text.find(quote, 1);
    while (last < text.size() - 1 && text[last + 1] == quote) last = text.find(quote, last + 2);
  }
  const std::string_view token = text.substr(0, std::min(last, text.size()) + 1);
  text.remove_prefix(token.size());
  return token;
}

bool is_blank(std::string_view token) {
  return is_space(token[0]) || token.starts_with("--") || token.starts_with("/*");
}

}  // namespace weir::syntax
