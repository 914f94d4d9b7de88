// PostgreSQL's E'…' strings.
#include <boost/locale/encoding_utf.hpp>

#include <charconv>

#include "parser/builders.h"
#include "parser/value/text.h"

namespace weir::syntax {
namespace {

/// Takes up to `most` digits off the front of `text`. Returns nothing if there are fewer than `least`.
std::optional<uint32_t> take_digits(std::string_view& text, int base, size_t least, size_t most) {
  uint32_t number = 0;
  const char* end = std::from_chars(text.data(), text.data() + std::min(most, text.size()), number, base).ptr;
  const auto count = static_cast<size_t>(end - text.data());
  if (count < least) return std::nullopt;
  text.remove_prefix(count);
  return number;
}

/// `text` starts after the backslash. Returns false for a `\u` that names no character.
bool take_escape(std::string_view& text, std::string& out) {
  if (const auto byte = take_digits(text, 8, 1, 3)) {
    out += static_cast<char>(*byte);
    return true;
  }
  const char letter = text[0];
  text.remove_prefix(1);
  if (letter == 'u' || letter == 'U') {
    const size_t digits = letter == 'u' ? 4 : 8;
    const auto code = take_digits(text, 16, digits, digits);
    const std::string character = boost::locale::conv::utf_to_utf<char>(std::u32string(1, code.value_or(0)));
    out += character;
    return code && !character.empty();
  }
  const auto byte = letter == 'x' ? take_digits(text, 16, 1, 2) : std::nullopt;
  const size_t control = std::string_view("bfnrt").find(letter);
  out += byte ? static_cast<char>(*byte) : control != std::string_view::npos ? "\b\f\n\r\t"[control] : letter;
  return true;
}

}  // namespace

std::string unescaped_text(Node node) {
  std::string out;
  bool is_valid = true;
  for (std::string_view text = node.text().substr(2, node.text().size() - 3); !text.empty() && is_valid;) {
    const char first = text[0];
    text.remove_prefix(first == '\'' ? 2 : 1);
    if (first == '\\') {
      is_valid = take_escape(text, out);
    } else {
      out += first;
    }
  }
  for (std::string_view rest = out; !rest.empty() && is_valid; rest.remove_prefix(utf8_sequence_size(rest)))
    is_valid = rest[0] != '\0' && utf8_sequence_size(rest) > 0;
  if (!is_valid) throw UserError(ErrorCode::syntax, "the escapes in this string do not spell valid UTF-8", node.span());
  return out;
}

}  // namespace weir::syntax
