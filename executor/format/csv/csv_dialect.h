#pragma once

#include "executor/format/csv/csv_splitter.h"

namespace weir {

/// How one input's cells map to columns.
struct CsvDialect {
  struct Target {
    size_t cell;
    size_t leaf;
    const Field* field;
    DecimalMark mark = DecimalMark::unknown;
    /// The first sign that its amounts have.
    std::string_view currency{};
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
  /// Files that have been joined repeat it among their rows.
  std::string header_line{};
  std::optional<std::string> notice{};

  void add_notice(const std::string& text) { notice = notice ? *notice + "; " + text : text; }
};

/// How many rows may stand above a header.
inline constexpr size_t most_title_rows = 100;

/// Works it out from the first rows. Nothing means that it needs more text. Its `field`s point into `schema`.
/// Throws `BrokenText` for a header that is of no use.
std::optional<CsvDialect> find_dialect(const InputSchema& schema, const TextOptions& options, std::string_view text,
                                       bool last);

/// A name for each cell of a header, and no two alike: `column3` for a blank one, and `a_2` for a second `a`.
std::vector<std::string> header_names(CsvSplitter& row);

/// One line that names the columns, in their order. It is never taken to quote all its fields.
std::string header_for(const InputSchema& schema, char delimiter);

/// What stands before all else in a file: the `'csv.skip-lines'`, and Excel's line `sep=;`.
struct CsvPrologue {
  Progress size;
  /// The one that this announces, or else 0.
  char delimiter = 0;
};

/// Nothing means that it needs more text.
std::optional<CsvPrologue> find_prologue(std::string_view text, bool last, const CsvRules& rules);

}  // namespace weir
