#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "executor/format/format.h"
#include "parser/value/text.h"
#include "planner/catalog/text_rules.h"

namespace weir {

/// Whether two lines are the same once their quotes are left out.
inline bool same_but_for_quotes(std::string_view line, std::string_view other, char quote) {
  for (size_t i = 0, j = 0;; ++i, ++j) {
    while (i < line.size() && line[i] == quote) ++i;
    while (j < other.size() && other[j] == quote) ++j;
    if (i == line.size() || j == other.size()) return i == line.size() && j == other.size();
    if (line[i] != other[j]) return false;
  }
}

/// Splits CSV into rows and fields: RFC 4180, with any line end.
class CsvSplitter {
 public:
  struct Cell {
    /// Without its quotes, but with those inside still doubled, and with any escapes.
    std::string_view text;
    bool quoted = false;
    bool has_escapes = false;

    bool is_null() const { return text.empty() && !quoted; }
    bool is_blank() const { return quoted ? text.empty() : trimmed(text).empty(); }
  };

  /// `last` says that no text follows. A quote that is open for `most_row_bytes` is taken to be a stray one.
  /// `header_cells` is 0 while it is not known.
  CsvSplitter(std::string_view text, bool last, char delimiter, const CsvRules& rules, size_t most_row_bytes,
              size_t header_cells = 0);

  /// Moves to the next whole row that is not blank, only delimiters, or a comment that the rules allow. False if there
  /// is none.
  bool next();

  /// Passes over a row of one line that was read otherwise, and returns its origin.
  RowOrigin skip_row(const char* line_feed) {
    const char* const first = std::exchange(at_, line_feed + 1);
    return {++lines_, {first, line_feed - (line_feed[-1] == '\r' ? 1 : 0)}};
  }
  /// Where the next row starts.
  const char* rest() const { return at_; }

  const std::vector<Cell>& cells() const { return cells_; }
  /// How many cells there are up to the last that has a value.
  size_t width() const;
  /// Whether it is several cells with nothing in them, some of which have quotes.
  bool is_empty() const { return cells_.size() > 1 && fault_ == nullptr && width() == 0; }
  bool quotes_all() const { return std::ranges::all_of(cells_, &Cell::quoted); }
  /// Whether a byte-order mark stood before it, as one does where files have been joined. That is no part of the row.
  bool starts_file() const { return starts_file_; }
  RowOrigin origin() const { return origin_; }
  /// What is wrong with the row's quotes, or null. Such a row ends with its first line.
  const char* fault() const { return fault_; }
  /// Up to the end of the current row.
  Progress progress() const { return {static_cast<size_t>(at_ - text_.begin()), lines_}; }

  /// Valid until the next call.
  std::string_view value(const Cell& cell) { return cell.has_escapes ? unescaped(cell) : cell.text; }

 private:
  bool split_row();
  const char* split_quoted(const char* at);
  const char* split_plain(const char* first);
  std::optional<bool> is_plain_quote(const char* quote) const;
  const char* line_end_from(const char* at) const;
  const char* give_up_row(const char* fault);
  std::string_view unescaped(const Cell& cell);

  std::string_view text_;
  bool last_;
  char delimiter_;
  CsvRules rules_;
  size_t header_cells_;
  size_t most_row_bytes_;
  const char* at_;
  size_t lines_ = 0;

  std::vector<Cell> cells_;
  RowOrigin origin_;
  const char* fault_ = nullptr;
  size_t lines_inside_ = 0;
  bool starts_file_ = false;
  std::string buffer_;
};

}  // namespace weir
