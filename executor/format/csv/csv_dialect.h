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
  };

  char delimiter = ',';
  std::vector<Target> targets;
  size_t cells = 0;
  bool has_header = false;
  Progress preamble;
  /// Whether a space follows each delimiter of the header, and so is no part of a value.
  bool is_spaced = false;
  bool is_utf8 = false;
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

/// Excel's first line `sep=;`: takes it off `text`, and returns the delimiter, or else 0.
char take_delimiter_line(std::string_view& text);

/// Whether a cell is a number, a date or a time.
bool looks_like_value(std::string_view cell);

}  // namespace weir
