#pragma once

#include "parser/value/number_text.h"
#include "parser/value/time_pattern.h"
#include "parser/value/timestamp_text.h"
#include "planner/catalog/options.h"

namespace weir {

enum class TextFormat : uint8_t { detect, json, csv, raw };

/// What a stream's options say about reading its text. What they leave open is found out from the text.
struct TextRules {
  TextFormat format = TextFormat::detect;
  /// A name that `iconv` knows.
  std::string encoding{};
  char delimiter = 0;
  std::optional<bool> has_header{};
  DecimalMark decimal_mark = DecimalMark::unknown;
  std::vector<std::string> null_values{};
  std::optional<TimePattern> time_pattern{};
  EpochUnit epoch_unit = EpochUnit::detect;
};

std::vector<std::string> text_option_names();

/// The format that the option `key` names.
TextFormat bind_format(const Options& options, std::string_view key, TextFormat fallback);

/// Looks only at those options. Throws a UserError for a bad value.
TextRules bind_text_rules(const Options& options);

}  // namespace weir
