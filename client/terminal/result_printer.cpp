#include "client/terminal/result_printer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace weir::client {
namespace {

bool is_numeric(const std::string& type) {
  return type.ends_with("INT") || type.starts_with("DECIMAL") || type == "FLOAT" || type == "DOUBLE";
}

}  // namespace

std::vector<Table::Heading> headings_of(const std::vector<Column>& columns) {
  std::vector<Table::Heading> headings;
  headings.reserve(columns.size());
  for (const Column& column : columns) headings.push_back({column.name, is_numeric(column.type)});
  return headings;
}

std::vector<Table::Cell> cells_of(const Json& row) {
  std::vector<Table::Cell> cells(row.items.size());
  std::ranges::transform(row.items, cells.begin(), &Json::plain);
  return cells;
}

void ResultPrinter::begin(std::vector<Column> columns) {
  columns_ = std::move(columns);
  rows_ = 0;
  table_.reset();
  if (columns_.empty()) return;
  if (layout_ == Layout::table) table_.emplace(headings_of(columns_), screen_);
  if (layout_ != Layout::csv && layout_ != Layout::excel) return;
  unprinted_ +=
      sheet_.emplace(headings_of(columns_), layout_ == Layout::csv ? Sheet::Use::exact : Sheet::Use::spreadsheet)
          .header(std::exchange(is_first_, false));
}

void ResultPrinter::add_record(const Json& row) {
  size_t width = 0;
  for (const Json& value : row.items) width = std::max(width, display_width(harmless(value.name)));
  unprinted_ += screen_.styled(Style::faint, fmt::format("-[ row {} ]-", rows_)) + '\n';
  for (const Json& value : row.items) {
    const std::string name = harmless(value.name);
    const Table::Cell cell = value.plain();
    unprinted_ +=
        fmt::format("{}{} | {}\n", screen_.styled(Style::bold, name), std::string(width - display_width(name), ' '),
                    cell ? harmless(*cell) : screen_.styled(Style::faint, "NULL"));
  }
}

void ResultPrinter::row(Json row) {
  constexpr size_t rows_to_measure = 10'000;
  ++rows_;
  if (has_left_out_rows()) return;
  if (table_) {
    table_->add_row(cells_of(row));
    if (table_->waiting_rows() == rows_to_measure) unprinted_ += table_->take_text();
  } else if (layout_ == Layout::record) {
    add_record(row);
  } else {
    unprinted_ += sheet_ ? sheet_->line(cells_of(row)) : row.dump() + '\n';
  }
  if (unprinted_.size() >= size_t{64} << 10U) print(std::exchange(unprinted_, {}));
}

void ResultPrinter::end(std::vector<std::string> notices) {
  if (table_) unprinted_ += table_->finish(has_left_out_rows() ? rows_ - most_rows_ : 0);
  if (layout_ == Layout::record && had_columns())
    unprinted_ += screen_.styled(Style::faint, fmt::format("({} row{})", rows_, rows_ == 1 ? "" : "s")) + '\n';
  print(std::exchange(unprinted_, {}));
  for (const std::string& notice : notices) print_notice(notice);
}

}  // namespace weir::client
