#include "executor/expression/characters.h"

#include <simdjson.h>

#include <bit>
#include <clocale>
#include <cwctype>

#include "parser/value/text.h"

namespace weir {
namespace {

/// Never the machine's own, so that every server gives the same rows.
locale_t unicode_locale() {
  static const auto locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return locale;
}

}  // namespace

size_t bytes_of_characters(std::string_view text, uint64_t count) {
  size_t size = 0;
  for (; size < text.size() && count > 0; --count) {
    for (++size; size < text.size() && is_utf8_continuation(text[size]);) ++size;
  }
  return size;
}

bool is_valid_utf8(std::string_view bytes) { return simdjson::validate_utf8(bytes.data(), bytes.size()); }

char32_t take_character(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t size = bytes_of_characters(text, 1);
  char32_t character = lead & (0x7FU >> static_cast<unsigned>(std::countl_one(lead)));
  for (const char next : text.substr(1, size - 1)) character = character << 6U | (static_cast<uint8_t>(next) & 0x3FU);
  text.remove_prefix(size);
  return character;
}

void append_character(std::string& out, char32_t character) {
  const unsigned more = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  out += static_cast<char>((more == 0 ? 0 : 0xFF80U >> more) | character >> (6 * more));
  for (unsigned left = more; left-- > 0;) out += static_cast<char>(0x80U | (character >> (6 * left) & 0x3FU));
}

char32_t upper_character(char32_t character) {
  if (character < 0x80 || unicode_locale() == nullptr)
    return character >= 'a' && character <= 'z' ? character - 32 : character;
  return towupper_l(character, unicode_locale());
}

char32_t lower_character(char32_t character) {
  if (character < 0x80 || unicode_locale() == nullptr)
    return character >= 'A' && character <= 'Z' ? character + 32 : character;
  return towlower_l(character, unicode_locale());
}

std::string_view in_lower_case(std::string_view text, std::string& out) {
  out.clear();
  while (!text.empty()) append_character(out, lower_character(take_character(text)));
  return out;
}

}  // namespace weir
