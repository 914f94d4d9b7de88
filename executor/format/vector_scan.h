#pragma once

#include <string_view>
#include <vector>

/// Searches through long text with the widest vectors that the processor has. Highway chooses among SSE4, AVX2, AVX-512
/// and NEON when the program runs. Each text must be followed by 64 readable bytes.
namespace weir {

struct LineIndex {
  /// The place of each `\n`.
  std::vector<const char*> ends;
  /// ASCII is valid UTF-8, so such text needs no second pass to check that.
  bool is_ascii = true;
};

LineIndex index_lines(std::string_view text);

/// The offset after the JSON object or array that `text` starts with, or `npos` if it is not closed. It goes by the
/// brackets outside strings, and checks nothing else.
size_t find_closing_bracket(std::string_view text);

struct StringEnd {
  /// The first control character, or quote that is not escaped. If there is none before `end`, it is not before that
  /// either.
  const char* stop;
  bool has_escapes;
};

/// `at` is just inside a JSON string.
StringEnd find_string_end(const char* at, const char* end);

}  // namespace weir
