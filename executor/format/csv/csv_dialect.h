#pragma once

#include "executor/format/csv/csv_splitter.h"

namespace weir {

/// How one input's cells map to columns.
struct CsvDialect {
  struct Target {
    size_t cell;
    size_t leaf;
    const Field* field;
  };

  char delimiter = ',';
  std::vector<Target> targets;
  size_t cells = 0;
  bool has_header = false;
  Progress preamble;
  /// Whether a space follows each delimiter of the header, and so is no part of a value.
  bool is_spaced = false;
  /// Whether each field of the header has quotes. A row of empty strings is then an empty row.
  bool quotes_all = false;
  /// The text of the header. Files that have been joined repeat it among their rows.
  std::string header_line{};
  std::optional<std::string> notice{};

  void add_notice(const std::string& text) { notice = notice ? *notice + "; " + text : text; }
};

/// How many rows may stand above a header.
inline constexpr size_t most_title_rows = 100;

/// Works the dialect out from the first rows, or returns nothing if it needs more text. The targets point into
/// `schema`. Throws `BrokenText` for a header that is of no use.
std::optional<CsvDialect> find_dialect(const InputSchema& schema, const TextOptions& options, std::string_view text,
                                       bool last);

/// A name for each cell of a header, and no two alike: `column3` for a blank one, and `a_2` for a second `a`.
std::vector<std::string> header_names(CsvSplitter& row);

/// Returns a header that names the columns in their order. It ends with a delimiter, so `quotes_all` is false for it.
std::string header_for(const InputSchema& schema, char delimiter);

/// What stands before all else in a file: the `'csv.skip-lines'`, and Excel's line `sep=;`.
struct CsvPrologue {
  Progress size;
  /// The delimiter that the line `sep=` announces, or else 0.
  char delimiter = 0;
};

/// Nothing means that it needs more text.
std::optional<CsvPrologue> find_prologue(std::string_view text, bool last, const CsvRules& rules);

}  // namespace weir
