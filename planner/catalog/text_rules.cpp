#include "planner/catalog/text_rules.h"

#include <fmt/core.h>

#include <array>

#include "parser/value/text.h"
#include "parser/value/utf8_converter.h"

namespace weir {
namespace {

const std::array<std::string, 9>& format_names() {
  static const std::array<std::string, 9> names{
      "", "json", "csv", "raw", "parquet", "avro", "avro-confluent", "debezium-json", "debezium-avro-confluent"};
  return names;
}

char bind_delimiter(const Options& options) {
  const std::string delimiter = options.text("csv.field-delimiter", "");
  if (delimiter == "\\t") return '\t';
  if (delimiter.size() > 1 || delimiter.find_first_of("\" \r\n") != std::string::npos) {
    throw options.error("csv.field-delimiter",
                        "'csv.field-delimiter' must be one ASCII character, and no quote, space or line end");
  }
  return delimiter[0];
}

char bind_sign(const Options& options, std::string_view key, char fallback, char delimiter) {
  if (!options.has(key)) return fallback;
  const std::string& sign = options.required(key);
  if (sign.size() != 1 || sign[0] == delimiter || std::ispunct(static_cast<unsigned char>(sign[0])) == 0 ||
      sign.find_first_of(",;|") == 0)
    throw options.error(key, fmt::format("'{}' must be one ASCII punctuation mark that is no delimiter", key));
  return sign[0];
}

CsvRules bind_csv_rules(const Options& options, char delimiter) {
  constexpr int64_t most_lines = 10'000;
  CsvRules rules;
  rules.quote = bind_sign(options, "csv.quote-character", '"', delimiter);
  rules.escape = bind_sign(options, "csv.escape-character", 0, delimiter);
  // A quote that escapes itself is the usual doubling.
  if (rules.escape == rules.quote) rules.escape = 0;
  if (options.flag("csv.disable-quote-character")) rules.quote = 0;
  if (options.has("csv.allow-comments")) rules.allows_comments = options.flag("csv.allow-comments");
  rules.skipped_lines = static_cast<size_t>(options.integer("csv.skip-lines", 0, most_lines).value_or(0));
  if (const std::optional<int64_t> lines = options.integer("csv.header-lines", 1, most_lines))
    rules.header_lines = *lines;
  rules.pads_short_rows = options.choice("csv.short-rows", std::array<std::string, 2>{"fail", "pad"}) == 1;
  return rules;
}

std::vector<std::string> bind_rows_path(const Options& options) {
  const std::string path = options.text("json.rows", "$");
  if (path == "$") return {};
  std::vector<std::string> keys = split_trimmed(path, '.');
  if (!path.starts_with("$.") || path.ends_with('.') || path.find("..") != std::string::npos ||
      path.find_first_of("[*") != std::string::npos)
    throw options.error("json.rows",
                        "'json.rows' must be keys after a $, with dots between them, such as '$.result.data'");
  keys.erase(keys.begin());
  return keys;
}

std::optional<TimePattern> bind_time_pattern(const Options& options) try {
  if (!options.has("timestamp-format")) return std::nullopt;
  return TimePattern(options.required("timestamp-format"), TimePattern::Use::reading_input);
} catch (const std::invalid_argument& fault) {
  throw options.error("timestamp-format", fmt::format("the 'timestamp-format' {}", fault.what()),
                      "write it as 'dd/MM/yyyy HH:mm:ss'");
}

}  // namespace

std::vector<std::string> text_option_names() {
  return {"format",
          "encoding",
          "csv.field-delimiter",
          "csv.header",
          "csv.decimal-separator",
          "null-values",
          "timestamp-format",
          "epoch-unit",
          "csv.quote-character",
          "csv.disable-quote-character",
          "csv.escape-character",
          "csv.allow-comments",
          "csv.skip-lines",
          "csv.header-lines",
          "csv.short-rows",
          "json.rows"};
}

const std::string& to_string(FormatKind format) { return format_names().at(static_cast<size_t>(format)); }

std::vector<size_t> bind_listed_columns(const Options& options, std::string_view key, const Schema& columns) {
  std::vector<size_t> listed;
  for (const std::string& name :
       options.has(key) ? split_trimmed(options.required(key), ';') : std::vector<std::string>{}) {
    const std::optional<size_t> column = find_field(columns, name);
    if (!column) throw options.error(key, "no column " + shown(name), suggestion(name, names_of(columns)));
    if (std::ranges::count(listed, *column) > 0)
      throw options.error(key, fmt::format("the column {} is listed twice", shown(name)));
    listed.push_back(*column);
  }
  return listed;
}

FormatKind bind_format(const Options& options, std::string_view key, FormatKind fallback) {
  const auto format = options.choice(key, std::span(format_names()).subspan(1));
  return format ? static_cast<FormatKind>(*format + 1) : fallback;
}

TextRules bind_text_rules(const Options& options) {
  TextRules rules;
  // Flink's Kafka connector has both names.
  rules.format = bind_format(options, options.has("value.format") ? "value.format" : "format", FormatKind::detect);
  rules.is_change_feed = rules.format >= FormatKind::debezium_json;
  if (rules.is_change_feed)
    rules.format = rules.format == FormatKind::debezium_json ? FormatKind::json : FormatKind::avro_confluent;
  rules.encoding = options.text("encoding", "");
  if (!rules.encoding.empty() && !Utf8Converter::knows(rules.encoding))
    throw options.error("encoding", "no encoding " + shown(rules.encoding),
                        "use a name such as 'windows-1251' or 'UTF-16LE'");
  rules.delimiter = bind_delimiter(options);
  if (options.has("csv.header")) rules.has_header = options.flag("csv.header");
  if (const ast::Option* mark = options.find("csv.decimal-separator")) {
    if (mark->value.text != "." && mark->value.text != ",")
      throw options.error("csv.decimal-separator", "'csv.decimal-separator' must be '.' or ','");
    rules.decimal_mark = mark->value.text == "." ? DecimalMark::point : DecimalMark::comma;
  }
  if (const ast::Option* nulls = options.find("null-values")) rules.null_values = split_trimmed(nulls->value.text, ',');
  rules.time_pattern = bind_time_pattern(options);
  const auto unit = options.choice("epoch-unit", std::array<std::string, 5>{"s", "ms", "us", "ns", "d"});
  // Debezium sends a date as its number of days.
  rules.reads_epoch_days = unit == 4 || rules.is_change_feed;
  if (unit && unit != 4) rules.epoch_unit = static_cast<EpochUnit>(*unit + 1);
  rules.csv = bind_csv_rules(options, rules.delimiter);
  if (rules.csv.header_lines && rules.has_header == false)
    throw options.error("csv.header-lines", "'csv.header-lines' needs a header, but 'csv.header' is 'false'");
  if (rules.csv.header_lines) rules.has_header = true;
  rules.rows_path = bind_rows_path(options);
  if (!rules.rows_path.empty() && rules.format > FormatKind::json)
    throw options.error("json.rows", "'json.rows' needs the format 'json'");
  return rules;
}

}  // namespace weir
