#include "client/terminal/screen.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <system_error>

#include "client/client.h"

namespace weir::client {
namespace {

struct Extent {
  size_t bytes = 0;
  size_t width = 0;
};

/// Of the longest start of `text` that is no wider than `most`.
Extent measure(std::string_view text, size_t most) {
  if (std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; }))
    return {std::min(text.size(), most), std::min(text.size(), most)};
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  Extent extent;
  for (std::mbstate_t state{}; extent.bytes < text.size();) {
    wchar_t character = 0;
    const size_t size = std::mbrtowc(&character, &text[extent.bytes], text.size() - extent.bytes, &state);
    const bool is_valid = size > 0 && size <= text.size();
    const size_t width = is_valid && wcwidth(character) >= 0 ? static_cast<size_t>(wcwidth(character)) : 1;
    if (extent.width + width > most) break;
    extent = {extent.bytes + (is_valid ? size : 1), extent.width + width};
  }
  uselocale(before);
  return extent;
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void print_message(Style style, std::string_view label, std::string_view text) {
  std::fputs(fmt::format("{} {}\n", Screen::of(stderr).styled(style, label), harmless(text, true)).c_str(), stderr);
}

}  // namespace

Screen Screen::of(std::FILE* output) {
  winsize size{};
  if (ioctl(fileno(output), TIOCGWINSZ, &size) != 0 || variable("TERM") == "dumb") return {};
  return {size.ws_col > 0 ? size.ws_col : size_t{80}, size.ws_row > 0 ? size.ws_row : size_t{24},
          variable("NO_COLOR").empty()};
}

std::string Screen::styled(Style style, std::string_view text) const {
  return has_colour ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), text) : std::string(text);
}

size_t display_width(std::string_view text) { return measure(text, SIZE_MAX).width; }

std::string fitted(std::string_view text, size_t width) {
  if (measure(text, width).bytes == text.size()) return std::string(text);
  return width == 0 ? "" : std::string(text.substr(0, measure(text, width - 1).bytes)) + "…";
}

std::string harmless(std::string_view text, bool keeps_line_ends) {
  std::string shown;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_c1 = text[i] == '\xC2' && i + 1 < text.size() && static_cast<unsigned char>(text[i + 1]) < 0xA0;
    const auto byte = static_cast<unsigned char>(text[is_c1 ? ++i : i]);
    const std::string_view three = text.substr(i, 3);
    // These turn round the text that follows them, and so the rest of a table's line.
    if (three.size() == 3 && ((three > "\u2029" && three < "\u202F") || (three > "\u2065" && three < "\u206A"))) {
      shown += fmt::format("\\u{:04x}", 0x2000 | (three[1] & 0x3F) << 6 | (three[2] & 0x3F));
      i += 2;
    } else if ((!is_c1 && byte >= 0x20 && byte != 0x7F) || (keeps_line_ends && byte == '\n')) {
      shown += text[i];
    } else {
      shown += byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : byte == '\t' ? "\\t" : fmt::format("\\x{:02x}", byte);
    }
  }
  return shown;
}

std::string with_commas(uint64_t number) {
  return number < 1000 ? std::to_string(number) : fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  if (errno == EPIPE) throw OutputClosed();
  throw Error("io_error", "cannot write the output: " + std::generic_category().message(errno));
}

void print_notice(std::string_view text) { print_message(Style::yellow, "notice:", text); }
void print_error(std::string_view text) { print_message(Style::red, "error:", text); }

}  // namespace weir::client
