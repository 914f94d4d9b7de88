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
  Sheet(std::vector<Table::Heading> headings, Use use) : headings_(std::move(headings)), use_(use) {}

  std::string header(bool starts_file) const;
  std::string line(const std::vector<Table::Cell>& cells) const { return spelt(cells, false); }

 private:
  std::string spelt(const std::vector<Table::Cell>& cells, bool are_names) const;

  std::vector<Table::Heading> headings_;
  Use use_;
};

}  // namespace weir::client
