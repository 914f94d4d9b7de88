#include "executor/format/csv/csv_splitter.h"

#include <algorithm>

namespace weir {

CsvSplitter::CsvSplitter(std::string_view text, bool last, char delimiter, const CsvRules& rules, size_t most_row_bytes,
                         size_t header_cells)
    : text_(text),
      last_(last),
      delimiter_(delimiter),
      rules_(rules),
      header_cells_(header_cells),
      most_row_bytes_(most_row_bytes),
      at_(text.begin()) {}

bool CsvSplitter::next() {
  const auto is_bare_blank = [](const Cell& cell) { return !cell.quoted && cell.is_blank(); };
  while (at_ != text_.end() && split_row()) {
    if (fault_ != nullptr || !std::ranges::all_of(cells_, is_bare_blank)) return true;
  }
  return false;
}

size_t CsvSplitter::width() const {
  return static_cast<size_t>(cells_.rend() - std::find_if(cells_.rbegin(), cells_.rend(),
                                                          [](const Cell& cell) { return !cell.text.empty(); }));
}

const char* CsvSplitter::line_end_from(const char* at) const {
  return std::find_if(at, text_.end(), [](char c) { return c == '\n' || c == '\r'; });
}

/// Returns the end of the row's first line.
const char* CsvSplitter::give_up_row(const char* fault) {
  fault_ = fault;
  lines_inside_ = 0;
  return line_end_from(at_);
}

/// Most tab-separated files have no quoting, so there a quote at the start of a field can be a part of it. Nothing
/// means that more text is needed.
std::optional<bool> CsvSplitter::is_plain_quote(const char* quote) const {
  constexpr size_t most_lines = 100;
  if (delimiter_ != '\t' || lines_inside_ > 0) return false;
  const char* line_end = line_end_from(quote);
  if (line_end == text_.end() && !last_) return std::nullopt;
  for (const char* at = quote + 1; at < line_end; ++at) {
    const bool is_escaped = (*at == rules_.escape && rules_.escape != 0) ||
                            (*at == rules_.quote && at + 1 < line_end && at[1] == rules_.quote);
    if (is_escaped) {
      ++at;
    } else if (*at == rules_.quote) {
      const char* const next = std::find_if(at + 1, line_end, [](char c) { return c != ' '; });
      return next != line_end && *next != delimiter_;
    }
  }
  // It would join lines. It does not if each of them is a whole row.
  const auto cells_in = [this](const char* begin, const char* end) {
    return 1 + static_cast<size_t>(std::count(begin, end, delimiter_));
  };
  const size_t cells = cells_in(at_, line_end);
  if (cells != (header_cells_ != 0 ? header_cells_ : std::max<size_t>(cells, 2))) return false;
  for (size_t lines = 0; lines < most_lines; ++lines) {
    const char* const line = std::find_if(line_end, text_.end(), [](char c) { return c != '\n' && c != '\r'; });
    line_end = line_end_from(line);
    if (line_end == text_.end() && !last_) return std::nullopt;
    if (line == line_end) break;
    if (cells_in(line, line_end) != cells) return false;
    if (std::find(line, line_end, rules_.quote) != line_end) break;
  }
  return true;
}

/// `at` is just inside the opening quote. Returns the end of the cell, or null if more text is needed.
const char* CsvSplitter::split_quoted(const char* at) {
  const char* const end = text_.end();
  const char* const first = at;
  const char quote = rules_.quote;
  const char escape = rules_.escape != 0 ? rules_.escape : quote;
  bool has_escapes = false;
  for (;; at += 2, has_escapes = true) {
    for (; at != end && *at != quote && *at != escape; ++at) lines_inside_ += *at == '\n' ? 1 : 0;
    if (at == end || (*at != quote && at + 1 == end))
      return last_ || static_cast<size_t>(at - first) > most_row_bytes_
                 ? give_up_row("a quote is never closed; if quotes are plain text, set 'csv.disable-quote-character'")
                 : nullptr;
    if (*at == quote && (at + 1 == end || at[1] != quote)) break;
    lines_inside_ += at[1] == '\n' ? 1 : 0;
  }
  cells_.push_back({{first, at}, true, has_escapes});
  const bool follows_backslash = at > first && at[-1] == '\\';
  for (++at; at != end && *at == ' ';) ++at;
  if (at == end || *at == delimiter_ || *at == '\n' || *at == '\r') return at;
  return give_up_row(follows_backslash
                         ? "text follows a closing quote; if a backslash escapes it, set 'csv.escape-character' = '\\'"
                         : "text follows a closing quote; a quote inside quotes is written twice");
}

/// Returns the end of the cell.
const char* CsvSplitter::split_plain(const char* first) {
  const char* at = first;
  bool has_escapes = false;
  for (; at != text_.end() && *at != delimiter_ && *at != '\n' && *at != '\r'; ++at) {
    if (*at != rules_.escape || rules_.escape == 0 || at + 1 == text_.end()) continue;
    has_escapes = true;
    lines_inside_ += *++at == '\n' ? 1 : 0;
  }
  // This is how databases write NULL, and not an escaped letter.
  cells_.push_back({{first, at}, false, has_escapes && std::string_view(first, at) != "\\N"});
  return at;
}

bool CsvSplitter::split_row() {
  const char* const end = text_.end();
  starts_file_ = std::string_view(at_, end).starts_with(byte_order_mark);
  const char* const start = at_ + (starts_file_ ? byte_order_mark.size() : 0);
  const bool is_comment = start != end && *start == '#' && rules_.allows_comments == true;
  const char* at = is_comment ? line_end_from(start) : start;
  cells_.clear();
  fault_ = nullptr;
  lines_inside_ = 0;
  for (; !is_comment; ++at) {
    const char* const first = at;
    while (at != end && *at == ' ') ++at;
    const std::optional<bool> is_plain =
        at != end && *at == rules_.quote && rules_.quote != 0 ? is_plain_quote(at) : true;
    if (!is_plain) return false;
    at = *is_plain ? split_plain(first) : split_quoted(at + 1);
    if (at == nullptr) return false;
    if (at == end || *at != delimiter_) break;
  }
  if (!last_ && (at == end || (*at == '\r' && at + 1 == end))) return false;

  origin_ = {lines_ + 1, {start, at}};
  lines_ += 1 + lines_inside_;
  at_ = at == end ? end : at + (*at == '\r' && at + 1 != end && at[1] == '\n' ? 2 : 1);
  return true;
}

std::string_view CsvSplitter::unescaped(const Cell& cell) {
  const std::string_view text = cell.text;
  buffer_.clear();
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_escape = i + 1 < text.size() && ((text[i] == rules_.escape && rules_.escape != 0) ||
                                                   (cell.quoted && text[i] == rules_.quote));
    i += is_escape ? 1 : 0;
    const size_t named = is_escape ? std::string_view("nrt").find(text[i]) : std::string_view::npos;
    buffer_ += named != std::string_view::npos ? "\n\r\t"[named] : text[i];
  }
  return buffer_;
}

}  // namespace weir
