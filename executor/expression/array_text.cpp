#include "executor/expression/array_text.h"

#include "parser/value/json_printer.h"
#include "parser/value/text.h"

namespace weir {
namespace {

/// Moves the first element of `text` to `json`. Returns false if it is none.
bool take_array_element(std::string_view& text, std::string& json) {
  const bool is_quoted = text.starts_with('"');
  const std::string_view ends = is_quoted ? "\"" : "\",{}";
  std::string element;
  size_t at = is_quoted ? 1 : 0;
  for (; at < text.size() && ends.find(text[at]) == std::string_view::npos; ++at)
    element += text[at] == '\\' && at + 1 < text.size() ? text[++at] : text[at];
  if (at == text.size() || (!is_quoted && text[at] != ',' && text[at] != '}')) return false;
  const bool is_null = !is_quoted && same_name(trimmed(text.substr(0, at)), "null");
  is_null ? void(json += "null") : append_json_string(json, is_quoted ? element : trimmed(element));
  text.remove_prefix(at + (is_quoted ? 1 : 0));
  return true;
}

}  // namespace

/// Brackets and commas are only copied, since whoever reads the JSON checks them.
std::string_view with_json_brackets(std::string_view text, std::string& buffer) {
  std::string_view rest = trimmed(text);
  const size_t bounds_end = rest.find_first_not_of("[]:-0123456789");
  if (rest.starts_with('[') && bounds_end < rest.size() && rest[bounds_end] == '=') rest.remove_prefix(bounds_end + 1);
  if (!rest.starts_with('{')) return text;
  for (buffer.clear(); !rest.empty(); rest = trimmed(rest)) {
    if (const size_t sign = std::string_view("{},").find(rest[0]); sign != std::string_view::npos) {
      buffer += "[],"[sign];
      rest.remove_prefix(1);
    } else if (buffer.back() == '"' || !take_array_element(rest, buffer)) {
      return text;
    }
  }
  return buffer;
}

}  // namespace weir
