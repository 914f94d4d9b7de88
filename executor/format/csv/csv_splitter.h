#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "executor/format/format.h"

namespace weir {

/// Splits CSV into rows and fields: RFC 4180, with any line end.
class CsvSplitter {
 public:
  struct Cell {
    /// Without its quotes, but with those inside still doubled.
    std::string_view text;
    bool quoted = false;
    bool has_quotes = false;

    bool is_null() const { return text.empty() && !quoted; }
  };

  /// `last` says that no text follows. A quote that is open for `most_row_bytes` is taken to be a stray one.
  CsvSplitter(std::string_view text, bool last, char delimiter, size_t most_row_bytes);

  /// Moves to the next whole row that is not blank or only delimiters. False if there is none.
  bool next();

  /// Passes over a row of one line that was read otherwise, and returns its origin.
  RowOrigin skip_row(const char* line_end) {
    const char* const first = std::exchange(at_, line_end + (*line_end == '\r' ? 2 : 1));
    return {++lines_, {first, line_end}};
  }
  /// Where the next row starts.
  const char* rest() const { return at_; }

  const std::vector<Cell>& cells() const { return cells_; }
  /// How many cells there are up to the last that has a value.
  size_t width() const;
  RowOrigin origin() const { return origin_; }
  /// What is wrong with the row's quotes, or null. Such a row ends with its first line.
  const char* fault() const { return fault_; }
  /// Up to the end of the current row.
  Progress progress() const { return {static_cast<size_t>(at_ - text_.begin()), lines_}; }

  /// Valid until the next call.
  std::string_view value(const Cell& cell) { return cell.has_quotes ? undoubled(cell.text) : cell.text; }

 private:
  bool split_row();
  const char* split_quoted(const char* at);
  const char* give_up_row(const char* fault);
  std::string_view undoubled(std::string_view text);

  std::string_view text_;
  bool last_;
  char delimiter_;
  size_t most_row_bytes_;
  const char* at_;
  size_t lines_ = 0;

  std::vector<Cell> cells_;
  RowOrigin origin_;
  const char* fault_ = nullptr;
  size_t lines_inside_ = 0;
  std::string buffer_;
};

}  // namespace weir
