#pragma once

#include "planner/catalog/options.h"

namespace weir::postgres {

/// How `COPY` spells rows. Unlike Weir's own CSV, nothing here is found out or forgiven.
struct CopyStyle {
  CopyStyle() = default;
  /// The options have PostgreSQL's names. Throws a UserError for a bad one.
  explicit CopyStyle(const Options& options);

  /// Escapes or quotes the value that stands in `out` from `start` on.
  void protect(std::string& out, size_t start) const;
  /// The size of the first row with its line end, or 0 if `text` has no whole one.
  size_t row_size(std::string_view text) const;

  bool is_csv = false;
  bool has_header = false;
  char delimiter = '\t';
  char quote = '"';
  char escape = '"';
  std::string null = "\\N";
};

/// The values of one row. Each is nothing for NULL.
using Cells = std::vector<std::optional<std::string_view>>;

/// For one thread.
class CopySplitter {
 public:
  explicit CopySplitter(const CopyStyle& style) : style_(style) {}

  /// `row` has no line end. The result is valid until the next call, and is null if a quote is not closed.
  const Cells* split(std::string_view row);

 private:
  /// Each takes a cell that needs more than cutting out, and returns its end.
  size_t take_escaped(std::string_view row, size_t at);
  std::optional<size_t> take_quoted(std::string_view row, size_t at);

  const CopyStyle& style_;
  Cells cells_;
  std::string plain_;
};

std::string_view without_line_end(std::string_view row);

}  // namespace weir::postgres
