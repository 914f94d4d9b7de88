#include "executor/format/json/quick_strings.h"

#include <charconv>

#include "executor/column/byte_scan.h"
#include "executor/expression/characters.h"
#include "executor/format/vector_scan.h"

namespace weir {
namespace {

/// What each letter after a backslash stands for, or zero.
constexpr auto escaped_characters = [] {
  constexpr std::string_view letters = R"("\/bfnrt)";
  constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
  std::array<char, 256> table{};
  for (size_t i = 0; i < letters.size(); ++i) table[static_cast<uint8_t>(letters[i])] = meanings[i];
  return table;
}();

/// Takes `\uXXXX` off the front of `text`.
std::optional<char32_t> take_code_unit(std::string_view& text) {
  uint16_t unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u") ||
      std::from_chars(&text[2], text.data() + 6, unit, 16).ptr != text.data() + 6)
    return std::nullopt;
  text.remove_prefix(6);
  return unit;
}

std::optional<char32_t> take_code_point(std::string_view& text) {
  const std::optional<char32_t> high = take_code_unit(text);
  if (!high || *high < 0xD800 || *high > 0xDFFF) return high;
  const std::optional<char32_t> low = *high < 0xDC00 ? take_code_unit(text) : std::nullopt;
  if (!low || *low < 0xDC00 || *low > 0xDFFF) return std::nullopt;
  return 0x10000 + ((*high - 0xD800) << 10U) + (*low - 0xDC00);
}

/// Returns nothing for a bad escape, or for half a surrogate pair.
std::optional<std::string_view> without_escapes(std::string_view text, std::string& scratch) {
  constexpr size_t at_once = 16;
  if (scratch.size() < text.size() + at_once) scratch.resize(text.size() + at_once);
  char* out = scratch.data();
  while (!text.empty()) {
    std::memcpy(out, text.data(), at_once);
    const auto plain =
        std::min(static_cast<size_t>(find_stop(text.data(), text.data() + 1, '\\', '\\') - text.data()), text.size());
    out += plain;
    text.remove_prefix(plain);
    if (text.empty() || (plain > 0 && text[0] != '\\')) continue;
    if (const char meant = text.size() > 1 ? escaped_characters[static_cast<uint8_t>(text[1])] : '\0'; meant != '\0') {
      *out++ = meant;
      text.remove_prefix(2);
      continue;
    }
    const std::optional<char32_t> code_point = take_code_point(text);
    if (!code_point) return std::nullopt;
    std::string character;
    append_character(character, *code_point);
    out = std::ranges::copy(character, out).out;
  }
  return std::string_view(scratch.data(), out);
}

}  // namespace

const char* QuickLongString::operator()(const char* at, Row row) const {
  if (*at != '"') return nullptr;
  const auto [quote, has_escapes] = find_string_end(at + 1, end_);
  if (quote >= end_ || *quote != '"') return nullptr;
  if (leaf_ == nullptr) return quote + 1;
  const std::optional<std::string_view> text =
      has_escapes ? without_escapes({at + 1, quote}, scratch_) : std::string_view(at + 1, quote);
  if (!text) return nullptr;
  leaf_->put(row, leaf_->column.keep_padded(*text));
  return quote + 1;
}

}  // namespace weir
