#pragma once

#include "executor/format/format.h"

namespace weir {

/// The look of a CSV file whose columns no one has declared.
struct CsvSketch {
  char delimiter = ',';
  bool has_header = true;
  /// This is empty if the text has no row.
  std::vector<std::string> names{};
  /// How many rows stand above the header.
  size_t titles = 0;
  /// Whether the header has a word above a column of numbers or times. If not, it could as well be a row.
  bool is_certain = false;
  /// Set if the file has two fair readings.
  std::optional<BrokenText> doubt{};
};

/// Works the sketch out from the file's first rows. `last` says that there are no more.
CsvSketch sketch_csv(std::string_view text, bool last, const TextRules& rules);

}  // namespace weir
