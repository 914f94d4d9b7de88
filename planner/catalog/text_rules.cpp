#include "planner/catalog/text_rules.h"

#include <fmt/core.h>

#include <array>

#include "parser/value/text.h"
#include "parser/value/utf8_converter.h"

namespace weir {
namespace {

char bind_delimiter(const Options& options) {
  const std::string delimiter = options.text("csv.field-delimiter", "");
  if (delimiter == "\\t") return '\t';
  if (delimiter.size() > 1 || delimiter.find_first_of("\" \r\n") != std::string::npos) {
    throw options.error("csv.field-delimiter",
                        "'csv.field-delimiter' must be one ASCII character, and no quote, space or line end");
  }
  return delimiter[0];
}

std::optional<TimePattern> bind_time_pattern(const Options& options) try {
  if (!options.has("timestamp-format")) return std::nullopt;
  return TimePattern(options.required("timestamp-format"));
} catch (const std::invalid_argument& fault) {
  throw options.error("timestamp-format", fmt::format("the 'timestamp-format' {}", fault.what()),
                      "write it as 'dd/MM/yyyy HH:mm:ss'");
}

}  // namespace

std::vector<std::string> text_option_names() {
  return {"format",      "encoding",         "csv.field-delimiter", "csv.header", "csv.decimal-separator",
          "null-values", "timestamp-format", "epoch-unit"};
}

TextFormat bind_format(const Options& options, std::string_view key, TextFormat fallback) {
  const auto format = options.choice(key, std::array<std::string, 3>{"json", "csv", "raw"});
  return format ? static_cast<TextFormat>(*format + 1) : fallback;
}

TextRules bind_text_rules(const Options& options) {
  TextRules rules;
  // Flink's Kafka connector has both names.
  rules.format = bind_format(options, options.has("value.format") ? "value.format" : "format", TextFormat::detect);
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
  if (const auto unit = options.choice("epoch-unit", std::array<std::string, 4>{"s", "ms", "us", "ns"}))
    rules.epoch_unit = static_cast<EpochUnit>(*unit + 1);
  return rules;
}

}  // namespace weir
