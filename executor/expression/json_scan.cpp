#include "executor/expression/json_scan.h"

#include <algorithm>
#include <cctype>

namespace weir {
namespace {

/// The end of one or more digits, or null.
const char* scan_digits(const char* at, const char* end) {
  const char* const first = at;
  for (unsigned count = 8; count == 8 && at < end; at += count) count = count_digits(at);
  at = std::min(at, end);
  return at > first ? at : nullptr;
}

const char* scan_number(const char* at, const char* end) {
  const char* const whole = at + (*at == '-' ? 1 : 0);
  at = scan_digits(whole, end);
  if (at == nullptr || (*whole == '0' && at - whole > 1)) return nullptr;
  if (at != end && *at == '.') at = scan_digits(at + 1, end);
  if (at == nullptr || at == end || to_lower(*at) != 'e') return at;
  return scan_digits(at + (at[1] == '+' || at[1] == '-' ? 2 : 1), end);
}

const char* scan_string(const char* at, const char* end) {
  const auto is_hex = [](char c) { return std::isxdigit(static_cast<unsigned char>(c)) != 0; };
  for (++at; (at = find_stop(at, end, '"', '\\')) < end;) {
    if (*at == '"') return at + 1;
    const bool is_code = at[1] == 'u' && end - at >= 6 && std::all_of(at + 2, at + 6, is_hex);
    if (*at != '\\' || (!is_code && std::string_view("\"\\/bfnrt").find(at[1]) == std::string_view::npos))
      return nullptr;
    at += 2;
  }
  return nullptr;
}

const char* scan_member(const char* at, const char* end, size_t depth) {
  at = *at == '"' ? scan_string(at, end) : nullptr;
  if (at == nullptr) return nullptr;
  at = skip_spaces(at, end);
  return at < end && *at == ':' ? scan_value(skip_spaces(at + 1, end), end, depth) : nullptr;
}

}  // namespace

const char* scan_bare_value(const char* at, const char* end) {
  if (*at <= '9' && at[1] != 'I') return scan_number(at, end);
  for (const std::string_view word : {"null", "true", "false", "NaN", "Infinity", "-Infinity"}) {
    if (std::string_view(at, end).starts_with(word)) return at + word.size();
  }
  return nullptr;
}

const char* scan_value(const char* at, const char* end, size_t depth) {
  if (at >= end) return nullptr;
  if (*at == '"') return scan_string(at, end);
  if (*at != '[' && *at != '{') return scan_bare_value(at, end);
  if (depth == 0) return nullptr;
  const char closing = *at == '[' ? ']' : '}';
  at = skip_spaces(at + 1, end);
  if (at < end && *at == closing) return at + 1;
  for (; at < end; at = skip_spaces(at + 1, end)) {
    at = closing == ']' ? scan_value(at, end, depth - 1) : scan_member(at, end, depth - 1);
    if (at == nullptr) return nullptr;
    at = skip_spaces(at, end);
    if (at == end || *at != ',') return at < end && *at == closing ? at + 1 : nullptr;
  }
  return nullptr;
}

}  // namespace weir
