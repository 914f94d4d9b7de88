#pragma once

#include "client/terminal/table.h"

namespace weir::client {

/// Spells rows as CSV. NULL is an empty field, and the empty string is `""`.
class Sheet {
 public:
  /// For a spreadsheet it has a byte-order mark and CRLF, and text that would be run as a formula gets an apostrophe.
  enum class Use : uint8_t { exact, spreadsheet };

  /// Columns that align right are numbers.
  Sheet(std::vector<Table::Heading> headings, Use use) : headings_(std::move(headings)), use_(use) {}

  std::string header(bool starts_file) const;
  std::string line(const std::vector<Table::Cell>& cells) const { return spelt(cells, false); }

 private:
  std::string spelt(const std::vector<Table::Cell>& cells, bool are_names) const;

  std::vector<Table::Heading> headings_;
  Use use_;
};

}  // namespace weir::client
