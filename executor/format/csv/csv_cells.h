#pragma once

#include "executor/format/csv/csv_dialect.h"
#include "executor/format/json/json_row_reader.h"
#include "executor/format/legacy_text.h"

namespace weir {

/// The general path for CSV: turns the cells of a row into its columns. For one thread.
class CellDecoder {
 public:
  /// Both must outlive it.
  CellDecoder(const CsvDialect& dialect, RowBuilder& rows);

  /// Accepts or rejects the row. `is_utf8` says that it is known to be.
  void decode(CsvSplitter& row, bool is_utf8);

 private:
  std::optional<JsonRowReader::Fault> read_nested(const Field& field, std::string_view text);
  std::string wrong_count(size_t cells) const;

  const CsvDialect& dialect_;
  RowBuilder& rows_;
  std::optional<JsonRowReader> json_;
  LegacyText legacy_;
  std::string object_;
};

}  // namespace weir
