#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <string>

#include "parser/value/size_text.h"

namespace weir {

/// Limits on one statement, row or subscriber. Each has a command-line flag.
struct Limits {
  /// The highest nesting limit that a flag can set. It keeps recursion within the stack.
  static constexpr size_t most_nesting = 1000;

  size_t sql_bytes = size_t{4} << 20U;
  size_t sql_nesting = 200;
  size_t json_nesting = 128;
  size_t row_bytes = size_t{4} << 20U;
  /// The limit on a request's body, after decompression.
  size_t body_bytes = size_t{256} << 20U;
  size_t windows_per_row = 100'000;
  size_t subscriber_queue_bytes = size_t{8} << 20U;

  /// Returns the limits for SQL that was accepted before, perhaps under other flags, and for SQL that Weir writes
  /// itself.
  static constexpr Limits widest() {
    return {.sql_bytes = SIZE_MAX, .sql_nesting = most_nesting, .windows_per_row = SIZE_MAX};
  }
};

/// Returns a message such as `the row is over the limit of 4 MiB (--max-row-size)`.
inline std::string over_limit(std::string_view what, size_t bytes, std::string_view flag) {
  return fmt::format("{} is over the limit of {} ({})", what, size_text(bytes), flag);
}

}  // namespace weir
