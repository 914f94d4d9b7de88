#pragma once

#include <optional>
#include <vector>

#include "client/terminal/screen.h"

namespace weir::client {

/// Lays rows out in aligned columns. On a terminal they fit its width: the widest are cut short, and then the last are
/// left out. It can be printed in parts: columns only widen, and the header is repeated when they have.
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

  /// The rows added since the last call.
  std::string take_text();
  /// The rest, and the count of all rows, with those that were `not_added`.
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
  /// Of the columns that are shown, when the header was last printed.
  std::vector<size_t> widths_;
  std::vector<Line> rows_;
  uint64_t row_count_ = 0;
  bool has_cut_ = false;
};

}  // namespace weir::client
