#pragma once

#include "executor/format/row_builder.h"

namespace weir {

/// The fast path for CSV: reads the fields of a plain row straight into their columns. What it does not match goes to
/// the splitter, such as doubled quotes, leading spaces and rows with too few fields.
class CsvLayout {
 public:
  static constexpr size_t skipped = SIZE_MAX;

  /// `leaves` has one for each field of a row. `rows` must outlive it.
  CsvLayout(std::vector<size_t> leaves, char delimiter, RowBuilder& rows)
      : leaves_(std::move(leaves)), delimiter_(delimiter), rows_(rows) {}

  /// Decodes the row at `at` into the current row, and returns its line end, which is `\n` or `\r\n`. On null, the row
  /// must be restarted. The text must be valid UTF-8, and padded.
  const char* match(const char* at, const char* end) const;

 private:
  const char* take_field(size_t leaf, const char* at, const char* end) const;
  bool ends_field(char c) const { return c == delimiter_ || c == '\n' || c == '\r'; }

  std::vector<size_t> leaves_;
  char delimiter_;
  RowBuilder& rows_;
};

}  // namespace weir
