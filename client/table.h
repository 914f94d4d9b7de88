#pragma once

#include <string>
#include <vector>

namespace weir::client {

/// Lays rows out in aligned columns for a terminal. It can be printed in parts: columns only widen, and the header is
/// repeated when they have.
class Table {
 public:
  struct Heading {
    std::string name;
    bool aligns_right = false;
  };

  /// Names and cells must be UTF-8 with no control characters.
  explicit Table(std::vector<Heading> headings);

  void add_row(std::vector<std::string> cells);
  size_t waiting_rows() const { return rows_.size(); }

  /// The rows added since the last call.
  std::string take_text();
  /// The rest, and the count of all rows.
  std::string finish();

 private:
  void append_line(std::string& out, const std::vector<std::string>& cells) const;

  std::vector<Heading> headings_;
  std::vector<size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
  size_t row_count_ = 0;
  bool needs_header_ = true;
};

}  // namespace weir::client
