#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

namespace weir::client {

enum class Style : uint8_t { bold = 1, faint = 2, red = 31, yellow = 33 };

/// The present size of the terminal that an output goes to, and whether it has colour.
struct Screen {
  /// A file or a pipe has no size and no colour. A terminal has no colour if `NO_COLOR` is set.
  static Screen of(std::FILE* output);

  bool is_terminal() const { return columns > 0; }
  std::string styled(Style style, std::string_view text) const;

  size_t columns = 0;
  size_t rows = 0;
  bool has_colour = false;
};

/// How many cells of a terminal the text takes, whatever the user's locale.
size_t display_width(std::string_view text);
/// Returns `text`, cut short with `…` if it is wider than `width`.
std::string fitted(std::string_view text, size_t width);
/// Returns `text` with its control characters escaped, so that it cannot send commands to a terminal.
std::string harmless(std::string_view text, bool keeps_line_ends = false);
/// Returns text such as `1,234,567`.
std::string with_commas(uint64_t number);

/// What `print` throws when the reader of the output has left, as `head` does. It is no failure.
struct OutputClosed : std::exception {};

/// Writes to standard output. Throws `OutputClosed` if the reader has left, and an `Error` for any other failure.
void print(std::string_view text);
/// These two go to standard error.
void print_notice(std::string_view text);
void print_error(std::string_view text);

}  // namespace weir::client
