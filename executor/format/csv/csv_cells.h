#pragma once

#include "executor/format/csv/csv_dialect.h"
#include "executor/format/json/json_row_reader.h"

namespace weir {

/// The general path for CSV: turns the cells of a row into its columns. For one thread.
class CellDecoder {
 public:
  /// Both must outlive it.
  CellDecoder(const CsvDialect& dialect, RowBuilder& rows);

  /// Accepts or rejects the row, unless it is empty or repeats the header.
  void decode(CsvSplitter& row);

 private:
  std::optional<JsonRowReader::Fault> read_nested(const Field& field, std::string_view text);
  bool is_empty_row(const CsvSplitter& row);
  bool repeats_header(const CsvSplitter& row) const;
  std::optional<std::string> set_cell(size_t target, std::string_view text);
  void assume_mark(size_t target, std::string_view text);
  std::optional<std::string> set_loosely(size_t target, std::string_view text);
  std::string wrong_count(size_t cells) const;
  void reject(const CsvSplitter& row, std::string message, const char* place = nullptr);

  const CsvDialect& dialect_;
  RowBuilder& rows_;
  std::optional<JsonRowReader> json_;
  /// By target, the sign of its amounts so far.
  std::vector<std::string_view> currencies_;
  std::string object_;
};

}  // namespace weir
