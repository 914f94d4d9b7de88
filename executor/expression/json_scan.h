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

/// Returns the closing quote of a string, or null if the string has an escape or a control character.
inline const char* find_closing_quote(const char* at, const char* end) {
  at = find_stop(at, end, '"', '\\');
  return at < end && *at == '"' ? at : nullptr;
}

/// Scans a number, `true`, `false` or `null`. It also takes `NaN` and the infinities, which are not JSON but which
/// Python writes.
const char* scan_bare_value(const char* at, const char* end);

/// Scans any value with at most `depth` levels of brackets.
const char* scan_value(const char* at, const char* end, size_t depth);

}  // namespace weir
