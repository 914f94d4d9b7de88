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

/// As the option `'format'` spells it.
const std::string& to_string(FormatKind format);

/// Whether it is a format of files that are not text, and that say which columns they have.
constexpr bool is_typed(FormatKind format) { return format == FormatKind::parquet || format == FormatKind::avro; }

struct CsvRules {
  /// Zero stands for none, in both.
  char quote = '"';
  char escape = 0;
  /// If this is not said, a line that looks like a comment is refused.
  std::optional<bool> allows_comments{};
  /// At the start of each input.
  size_t skipped_lines = 0;
  /// The first has the names. If this is not said, a second one is refused.
  std::optional<size_t> header_lines{};
  bool pads_short_rows = false;
};

/// What a stream's options say about reading its text. What they leave open is found out from the text.
struct TextRules {
  /// Never one of Debezium's, but the format that it wraps.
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

/// Looks only at those options. Throws a UserError for a bad value.
TextRules bind_text_rules(const Options& options);

/// The columns that the option `key` lists, with semicolons between them.
std::vector<size_t> bind_listed_columns(const Options& options, std::string_view key, const Schema& columns);

}  // namespace weir
