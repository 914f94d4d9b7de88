#pragma once

#include "parser/value/number_text.h"
#include "parser/value/sql_type.h"
#include "parser/value/time_pattern.h"
#include "parser/value/timestamp_text.h"
#include "planner/catalog/options.h"

namespace weir {

enum class FormatKind : uint8_t {
  detect,
  json,
  csv,
  raw,
  parquet,
  avro,
  avro_confluent,
  debezium_json,
  debezium_avro_confluent
};

/// Returns the format's name, as the option `'format'` spells it.
const std::string& to_string(FormatKind format);

/// Whether `format` is a binary file format that declares its own columns.
constexpr bool is_typed(FormatKind format) { return format == FormatKind::parquet || format == FormatKind::avro; }

struct CsvRules {
  /// A `quote` or `escape` of zero means that there is no such character.
  char quote = '"';
  char escape = 0;
  /// If this is unset, a line that looks like a comment is an error.
  std::optional<bool> allows_comments{};
  /// How many lines to skip at the start of each input.
  size_t skipped_lines = 0;
  /// How many lines the header has. The first holds the names. If this is unset, a second header line is an error.
  std::optional<size_t> header_lines{};
  bool pads_short_rows = false;
};

/// What a stream's options say about reading its text. What they leave open is found out from the text.
struct TextRules {
  /// For Debezium's formats, this is the underlying format, and `is_change_feed` is set.
  FormatKind format = FormatKind::detect;
  /// A name that `iconv` knows.
  std::string encoding{};
  char delimiter = 0;
  std::optional<bool> has_header{};
  DecimalMark decimal_mark = DecimalMark::unknown;
  std::vector<std::string> null_values{};
  std::optional<TimePattern> time_pattern{};
  EpochUnit epoch_unit = EpochUnit::detect;
  /// Whether a number in a `DATE` column counts days since 1970.
  bool reads_epoch_days = false;
  CsvRules csv{};
  /// The keys that lead from the top of a JSON document to its array of rows.
  std::vector<std::string> rows_path{};
  /// Whether each row is one of Debezium's change events.
  bool is_change_feed = false;
};

std::vector<std::string> text_option_names();

/// The format that the option `key` names.
FormatKind bind_format(const Options& options, std::string_view key, FormatKind fallback);

/// Reads the options about the input's text, and ignores all others. Throws a UserError for a bad value.
TextRules bind_text_rules(const Options& options);

/// The columns that the option `key` lists, with semicolons between them.
std::vector<size_t> bind_listed_columns(const Options& options, std::string_view key, const Schema& columns);

}  // namespace weir
