#pragma once

#include "executor/format/csv/csv_number_styles.h"
#include "executor/format/json/json_row_reader.h"

namespace weir {

/// The general path for CSV: turns the cells of a row into its columns. For one thread.
class CellDecoder {
 public:
  /// `dialect` and `rows` must outlive the decoder. What it adds to `styles` is also listed in the findings of `rows`.
  CellDecoder(const CsvDialect& dialect, NumberStyles styles, RowBuilder& rows);

  /// Accepts or rejects the row, unless it is empty or repeats the header.
  void decode(CsvSplitter& row);

 private:
  std::optional<JsonRowReader::Fault> read_nested(const Field& field, std::string_view text);
  bool is_empty_row(const CsvSplitter& row);
  bool repeats_header(const CsvSplitter& row) const;
  std::optional<std::string> set_cell(const CsvDialect::Target& target, std::string_view text);
  void use_mark(size_t leaf);
  std::optional<std::string> note_mark(const CsvDialect::Target& target, std::string_view text);
  std::optional<std::string> set_loosely(const CsvDialect::Target& target, std::string_view text);
  std::string wrong_count(size_t cells) const;
  void reject(const CsvSplitter& row, std::string message, const char* place = nullptr);

  const CsvDialect& dialect_;
  RowBuilder& rows_;
  std::optional<JsonRowReader> json_;
  NumberStyles styles_;
};

}  // namespace weir
