#pragma once

#include <optional>
#include <vector>

#include "client/terminal/screen.h"

namespace weir::client {

/// Lays rows out in aligned columns. To fit a terminal, the widest columns are cut short, and then the last columns are
/// left out. A table can be printed in parts. The header is repeated whenever the widths have changed.
class Table {
 public:
  struct Heading {
    std::string name;
    bool aligns_right = false;
  };
  /// UTF-8, or nothing for NULL. Control characters are shown as escapes.
  using Cell = std::optional<std::string>;

  explicit Table(std::vector<Heading> headings, Screen screen = {});

  void add_row(std::vector<Cell> cells, bool is_faint = false);
  size_t waiting_rows() const { return rows_.size(); }

  /// Returns the text of the rows that were added since the last call.
  std::string take_text();
  /// Returns the remaining rows and a line with the row count. `not_added` is the number of further rows that are not
  /// shown.
  std::string finish(uint64_t not_added = 0);
  /// Whether some value or column has not fitted.
  bool has_cut() const { return has_cut_; }

 private:
  struct Line {
    std::vector<Cell> cells;
    std::optional<Style> style;
  };

  std::vector<size_t> fitted_widths() const;
  void append_line(std::string& out, const Line& line);

  std::vector<Heading> headings_;
  Screen screen_;
  std::vector<size_t> wanted_widths_;
  /// The widths of the shown columns when the header was last printed.
  std::vector<size_t> widths_;
  std::vector<Line> rows_;
  uint64_t row_count_ = 0;
  bool has_cut_ = false;
};

}  // namespace weir::client
