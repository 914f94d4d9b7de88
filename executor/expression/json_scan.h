#pragma once

#include "executor/column/byte_scan.h"
#include "parser/value/text.h"

namespace weir {

// Finds where a JSON value ends, and checks it on the way. simdjson does that for whole documents, but cannot begin in
// the middle of a row. Each returns null for text that is not JSON. The text must be padded.

inline const char* skip_spaces(const char* at, const char* end) {
  while (at < end && is_space(*at)) ++at;
  return at;
}

/// The closing quote of a string that has no escape and no control character, or null.
inline const char* find_closing_quote(const char* at, const char* end) {
  at = find_stop(at, end, '"', '\\');
  return at < end && *at == '"' ? at : nullptr;
}

/// A number, `true`, `false` or `null`; or `NaN` or an infinity, which are not JSON but are what Python writes.
const char* scan_bare_value(const char* at, const char* end);

/// Any value, with at most `depth` levels of brackets.
const char* scan_value(const char* at, const char* end, size_t depth);

}  // namespace weir
