#pragma once

#include "client/terminal/table.h"

namespace weir::client {

/// Spells rows as CSV. NULL is an empty field, and the empty string is `""`.
class Sheet {
 public:
  /// `spreadsheet` adds a byte-order mark and ends lines with CRLF. It also puts an apostrophe before text that would
  /// run as a formula.
  enum class Use : uint8_t { exact, spreadsheet };

  /// Columns that align right are treated as numbers, which get no apostrophe.
  Sheet(std::vector<Table::Heading> headings, Use use);

  std::string header(bool starts_file) const;
  /// Readers skip a line that repeats the header, so a row that would be spelt like it gets one more field quoted.
  std::string line(const std::vector<Table::Cell>& cells) const;

 private:
  enum class Line : uint8_t { header, row, row_like_header };

  std::string spelt(const std::vector<Table::Cell>& cells, Line kind) const;

  std::vector<Table::Heading> headings_;
  Use use_;
  std::string header_;
};

}  // namespace weir::client
