#pragma once

#include "client/client.h"
#include "client/terminal/sheet.h"

namespace weir::client {

/// `record` has a line for each column.
enum class Layout : uint8_t { table, record, csv, json, excel };

std::vector<Table::Heading> headings_of(const std::vector<Column>& columns);
std::vector<Table::Cell> cells_of(const Json& row);

/// Prints a server's results to standard output as they come, and notices to standard error.
class ResultPrinter final : public ResultHandler {
 public:
  /// The layouts `table` and `record` show at most `most_rows` rows, and count the rest. `is_first` says that nothing
  /// has been printed before.
  ResultPrinter(Layout layout, uint64_t most_rows, bool is_first)
      : layout_(layout), most_rows_(most_rows), is_first_(is_first) {}

  void begin(std::vector<Column> columns) override;
  void row(Json row) override;
  void end(std::vector<std::string> notices) override;

  /// These three describe the most recent result.
  bool had_columns() const { return !columns_.empty(); }
  bool has_left_out_rows() const { return layout_ < Layout::csv && rows_ > most_rows_; }
  bool has_cut_values() const { return table_ && table_->has_cut(); }

 private:
  void add_record(const Json& row);

  Layout layout_;
  uint64_t most_rows_;
  bool is_first_;
  Screen screen_ = Screen::of(stdout);
  std::vector<Column> columns_;
  std::optional<Table> table_;
  std::optional<Sheet> sheet_;
  uint64_t rows_ = 0;
  std::string unprinted_;
};

}  // namespace weir::client
