#include "executor/format/postgres/copy_text.h"

#include <fmt/format.h>

#include <charconv>

#include "parser/value/text.h"
#include "parser/value/value.h"

namespace weir::postgres {
namespace {

constexpr std::string_view control_characters = "\b\f\n\r\t\v";
constexpr std::string_view control_letters = "bfnrtv";

char one_character(const Options& options, std::string_view key, char fallback) {
  const std::string text = options.text(key, std::string(1, fallback));
  if (text.size() != 1 || text[0] == '\n' || text[0] == '\r')
    throw options.error(key, fmt::format("{} must be one character", upper_case(key)));
  return text[0];
}

}  // namespace

CopyStyle::CopyStyle(const Options& options) {
  options.check_known(
      std::array<std::string, 8>{"format", "header", "delimiter", "null", "quote", "escape", "encoding", "freeze"});
  if (same_name(options.text("format", ""), "binary"))
    throw unsupported("COPY in the binary format", options.owner(), "use text or csv");
  is_csv = options.choice("format", std::array<std::string, 2>{"text", "csv"}) == 1;
  options.choice("encoding", std::array<std::string, 2>{"utf8", "utf-8"});
  has_header = options.choice("header", std::array<std::string, 6>{"false", "off", "0", "true", "on", "1"}) > 2;
  delimiter = one_character(options, "delimiter", is_csv ? ',' : '\t');
  quote = one_character(options, "quote", '"');
  escape = one_character(options, "escape", quote);
  null = options.text("null", is_csv ? "" : "\\N");
  if (is_csv ? delimiter == quote
             : delimiter == '\\' || delimiter == '.' || is_letter(delimiter) || is_digit(delimiter))
    throw options.error("delimiter", "that character cannot be the delimiter");
}

void CopyStyle::protect(std::string& out, size_t start) const {
  const std::string_view value = std::string_view(out).substr(start);
  const auto is_special = [this](char c) {
    return c == delimiter || (is_csv ? c == quote || c == '\n' || c == '\r' : c == '\\' || (c >= '\b' && c <= '\r'));
  };
  if (std::ranges::none_of(value, is_special) && !(is_csv && (value == null || value == "\\."))) return;
  const std::string plain(value);
  out.resize(start);
  if (is_csv) out += quote;
  for (const char c : plain) {
    const size_t control = is_csv ? std::string_view::npos : control_characters.find(c);
    if (is_csv ? c == quote || c == escape : is_special(c)) out += is_csv ? escape : '\\';
    out += control != std::string_view::npos ? control_letters[control] : c;
  }
  if (is_csv) out += quote;
}

size_t CopyStyle::row_size(std::string_view text) const {
  const size_t line = text.find('\n');
  if (line == std::string_view::npos) return 0;
  if (is_csv ? text.substr(0, line).find(quote) == std::string_view::npos : line == 0 || text[line - 1] != '\\')
    return line + 1;
  bool is_quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (is_csv ? is_quoted && escape != quote && text[at] == escape : text[at] == '\\') {
      ++at;
    } else if (is_csv && text[at] == quote) {
      is_quoted = !is_quoted;
    } else if (text[at] == '\n' && !is_quoted) {
      return at + 1;
    }
  }
  return 0;
}

std::string_view without_line_end(std::string_view row) {
  if (row.ends_with('\n')) row.remove_suffix(row.ends_with("\r\n") ? 2 : 1);
  return row;
}

size_t CopySplitter::take_escaped(std::string_view row, size_t at) {
  while (at < row.size() && row[at] != style_.delimiter) {
    if (row[at] != '\\' || at + 1 == row.size()) {
      plain_ += row[at++];
      continue;
    }
    const bool is_hex = row[++at] == 'x';
    const std::string_view digits = row.substr(at + (is_hex ? 1 : 0), is_hex ? 2 : 3);
    unsigned code = 0;
    const char* const end = std::from_chars(digits.begin(), digits.end(), code, is_hex ? 16 : 8).ptr;
    const size_t control = control_letters.find(row[at]);
    plain_ += end != digits.begin()               ? static_cast<char>(code)
              : control != std::string_view::npos ? control_characters[control]
                                                  : row[at];
    at = end != digits.begin() ? static_cast<size_t>(end - row.begin()) : at + 1;
  }
  return at;
}

std::optional<size_t> CopySplitter::take_quoted(std::string_view row, size_t at) {
  bool is_quoted = false;
  for (; at < row.size() && (is_quoted || row[at] != style_.delimiter); ++at) {
    if (is_quoted && row[at] == style_.escape && at + 1 < row.size() &&
        (row[at + 1] == style_.quote || row[at + 1] == style_.escape)) {
      plain_ += row[++at];
    } else if (row[at] == style_.quote) {
      is_quoted = !is_quoted;
    } else {
      plain_ += row[at];
    }
  }
  return is_quoted ? std::nullopt : std::optional{at};
}

const Cells* CopySplitter::split(std::string_view row) {
  cells_.clear();
  plain_.clear();
  // The cells refer into it, so it must not move.
  plain_.reserve(row.size());
  const char special = style_.is_csv ? style_.quote : '\\';
  for (size_t at = 0; at <= row.size(); ++at) {
    const size_t start = at;
    while (at < row.size() && row[at] != style_.delimiter && row[at] != special) ++at;
    std::string_view value = row.substr(start, at - start);
    if (at < row.size() && row[at] == special) {
      const size_t kept = plain_.size();
      const std::optional<size_t> end = style_.is_csv ? take_quoted(row, start) : take_escaped(row, start);
      if (!end) return nullptr;
      at = *end;
      value = std::string_view(plain_).substr(kept);
    }
    cells_.push_back(row.substr(start, at - start) == style_.null ? std::nullopt : std::optional{value});
  }
  return &cells_;
}

}  // namespace weir::postgres
