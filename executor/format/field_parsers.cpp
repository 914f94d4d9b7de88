#include "executor/format/field_parsers.h"

#include <fmt/core.h>

#include "executor/column/ranges.h"
#include "executor/column/row_op.h"
#include "executor/format/json/nested_reader.h"
#include "executor/format/quick_fields.h"
#include "parser/value/text.h"

namespace weir {
namespace {

using Leaf = RowBuilder::Leaf;
using Text = std::string_view;

/// Spaces round a value do not count, and no value at all is NULL.
template <class T, std::optional<T> (*Read)(const Leaf&, Text)>
bool parse_trimmed(Leaf& leaf, Row row, Text text) {
  text = trimmed(text);
  if (text.empty()) {
    leaf.nulls[row] = 1;
    return true;
  }
  const std::optional<T> value = Read(leaf, text);
  if (value) leaf.put(row, *value);
  return value.has_value();
}

template <class T>
std::optional<T> read_exact(const Leaf& leaf, Text text) {
  const ParsedDecimal parsed = parse_decimal(text, max_decimal_precision, leaf.type->scale);
  const bool usable = leaf.type->is_integer() ? parsed.status == ParsedDecimal::Status::exact : parsed.has_value();
  return usable && ExactRange(*leaf.type).holds(parsed.value) ? std::optional{static_cast<T>(parsed.value)}
                                                              : std::nullopt;
}

std::optional<double> read_floating(const Leaf& leaf, Text text) {
  const auto number = parse_double(text);
  if (!number) return std::nullopt;
  const Checked<double> fitted = check_floating(*number, leaf.type->kind, std::isfinite(*number));
  return fitted.error == ValueError::none ? std::optional{fitted.value} : std::nullopt;
}

std::optional<std::string> plain_number(const Leaf& leaf, Text text) {
  const NumberReadings readings(text);
  // Where no fraction can stand, a comma can only part thousands.
  if (leaf.mark == DecimalMark::unknown && leaf.type->is_integer() && readings.is_ambiguous())
    return readings.with_point;
  return readings.under(leaf.mark);
}

/// Also with a decimal comma, or with separators between its thousands.
template <class T, std::optional<T> (*Read)(const Leaf&, Text)>
std::optional<T> read_number(const Leaf& leaf, Text text) {
  if (leaf.mark <= DecimalMark::point || text.find('.') == Text::npos) {
    if (const std::optional<T> value = Read(leaf, text)) return value;
  }
  const std::optional<std::string> plain = plain_number(leaf, text);
  return plain ? Read(leaf, *plain) : std::nullopt;
}

std::optional<int64_t> read_boolean(const Leaf& /*leaf*/, Text text) {
  const auto value = parse_boolean(text);
  return value ? std::optional<int64_t>{*value ? 1 : 0} : std::nullopt;
}

std::optional<int64_t> read_date(const Leaf& leaf, Text text) {
  if (leaf.schema->rules.reads_epoch_days) {
    const ParsedDecimal days = parse_decimal(text, 7, 0);
    const auto count = static_cast<int64_t>(days.value);
    if (days.status == ParsedDecimal::Status::exact && is_timestamp(instant_at(count * micros_per_day))) return count;
  }
  std::optional<WrittenTime> written = read_time(text, leaf.schema->rules);
  if (!written && text.size() == 8) written = read_written_time(std::string(text) + "T00");
  return written ? written->date() : std::nullopt;
}

std::optional<int64_t> read_timestamp(const Leaf& leaf, Text text) {
  const std::optional<WrittenTime> written = read_time(text, leaf.schema->rules);
  const auto instant = written ? written->instant(leaf.schema->zone) : parse_epoch(text, leaf.schema->rules.epoch_unit);
  return instant ? std::optional{micros_of(truncated(*instant, leaf.type->precision))} : std::nullopt;
}

bool parse_unless_null(Leaf& leaf, Row row, Text text) {
  if (std::ranges::count(leaf.schema->rules.null_values, trimmed(text)) == 0) return leaf.parse_value(leaf, row, text);
  leaf.nulls[row] = 1;
  return true;
}

bool parse_string(Leaf& leaf, Row row, Text text) {
  leaf.put(row, leaf.column.keep(text));
  return true;
}

bool parse_nested(Leaf& leaf, Row row, Text text) {
  text = trimmed(text);
  if (!text.empty() && !leaf.nested->read(text)) return false;
  const std::optional<Text> value = text.empty() ? std::nullopt : leaf.nested->value();
  leaf.nulls[row] = 1;
  return !value || parse_string(leaf, row, *value);
}

/// For `_op`, which `__deleted` sets too.
bool parse_op(Leaf& leaf, Row row, Text text) {
  return same_name(text, "false") || parse_string(leaf, row, same_name(text, "true") ? delete_op : text);
}

std::string explain_bad_time(Text text, const Leaf& leaf) {
  const TextRules& rules = leaf.schema->rules;
  const bool is_date = leaf.type->is(TypeKind::date);
  if (read_time(text, rules))
    return is_date ? "has a time of day, which DATE cannot hold" : "is out of range for " + to_string(*leaf.type);
  if (rules.time_pattern)
    return fmt::format("does not fit the 'timestamp-format' {}", shown(rules.time_pattern->text()));
  if (read_written_time(text, DayOrder::day_first)) return std::string(unclear_date_advice);
  const bool is_number = parse_decimal(text, max_decimal_precision, 0).status != ParsedDecimal::Status::invalid;
  if (is_date && is_number && !rules.reads_epoch_days)
    return "is not a valid date; if it counts days since 1970, set 'epoch-unit' = 'd'";
  if (is_date || !is_number) {
    return fmt::format("is not a valid {}; for an unusual spelling, set 'timestamp-format'",
                       is_date ? "date, such as 2026-01-31" : "timestamp, such as 2026-01-31T23:59:59.999Z");
  }
  if (rules.epoch_unit != EpochUnit::detect) return "is out of range for " + to_string(*leaf.type);
  return "is not an epoch time between 1990 and 2100 in any unit; set 'epoch-unit' to 's', 'ms', 'us' or 'ns'";
}

std::string explain_bad_number(Text text, const Leaf& leaf) {
  const std::string type = to_string(*leaf.type);
  const std::optional<std::string> plain = plain_number(leaf, text);
  if (!plain) {
    const NumberReadings readings(text);
    if (!readings.with_point && !readings.with_comma) return "is not a valid " + type;
    if (leaf.mark == DecimalMark::unknown) return std::string(unclear_number_advice);
    return fmt::format("does not fit the decimal {} that this column has; see 'csv.decimal-separator'",
                       leaf.mark == DecimalMark::comma ? "comma" : "point");
  }
  if (leaf.type->is_integer() &&
      parse_decimal(*plain, max_decimal_precision, 0).status == ParsedDecimal::Status::rounded)
    return fmt::format("has a fraction, which {} cannot hold", type);
  return "is out of range for " + type;
}

}  // namespace

bool learn_day(Leaf& leaf, const char* at) {
  const bool has_form = at[4] == '-' && at[7] == '-' && (at[10] == ' ' || at[10] == 'T');
  const std::optional<int64_t> days = has_form ? parse_date({at, 10}) : std::nullopt;
  if (!days) return false;
  leaf.day_text = {load<uint64_t>(at), load<uint64_t>(at + 3)};
  leaf.day = *days * micros_per_day;
  return true;
}

void choose_parser(Leaf& leaf) {
  const SqlType& type = *leaf.type;
  leaf.kind = Leaf::Kind::other;
  if (leaf.schema->ends_with_op && &type == &leaf.schema->leaves.back().type) {
    leaf.parse = parse_op;
  } else if (type.is(TypeKind::string)) {
    leaf.kind = Leaf::Kind::string;
    leaf.parse = parse_string;
  } else if (type.is_nested()) {
    leaf.kind = Leaf::Kind::nested;
    leaf.parse = parse_nested;
    leaf.nested = std::make_shared<NestedReader>(type, *leaf.schema);
  } else if (type.is(TypeKind::timestamp)) {
    if (!leaf.schema->rules.time_pattern) leaf.kind = Leaf::Kind::timestamp;
    leaf.parse = parse_trimmed<int64_t, read_timestamp>;
    leaf.fraction_digits = static_cast<unsigned>(std::min(type.precision, 6));
    learn_day(leaf, "1970-01-01 ");
  } else if (type.is(TypeKind::date)) {
    leaf.parse = parse_trimmed<int64_t, read_date>;
  } else if (type.is(TypeKind::boolean)) {
    leaf.parse = parse_trimmed<int64_t, read_boolean>;
  } else if (type.is_floating()) {
    if (type.is(TypeKind::double_precision)) leaf.kind = Leaf::Kind::floating;
    leaf.parse = parse_trimmed<double, read_number<double, read_floating>>;
  } else if (type.storage() == Storage::int128) {
    leaf.parse = parse_trimmed<Int128, read_number<Int128, read_exact<Int128>>>;
  } else {
    leaf.kind = Leaf::Kind::number;
    leaf.parse = parse_trimmed<int64_t, read_number<int64_t, read_exact<int64_t>>>;
    leaf.fraction_digits = static_cast<unsigned>(type.scale);
    leaf.most = type.is_integer() ? integer_max(type.kind) : static_cast<int64_t>(power_of_ten(type.precision) - 1);
  }
  if (leaf.schema->rules.null_values.empty() || type.is(TypeKind::json)) return;
  leaf.kind = Leaf::Kind::other;
  leaf.parse_value = std::exchange(leaf.parse, parse_unless_null);
}

std::optional<WrittenTime> read_time(Text text, const TextRules& rules) {
  if (!rules.time_pattern) return read_written_time(text, DayOrder::evident);
  const Instant now = rules.time_pattern->has_year()
                          ? Instant{}
                          : std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
  std::optional<WrittenTime> written = rules.time_pattern->read(text, now);
  return written ? written : read_written_time(text, rules.time_pattern->day_order());
}

bool looks_like_null(Text text) {
  static constexpr std::array words{"NA", "N/A", "#N/A", "NULL", "None", "nil", "NaN", "NaT", "\\N", "-", "?"};
  return text.size() <= 4 && std::ranges::any_of(words, [&](const char* word) { return same_name(word, text); });
}

std::string explain_bad_field(Text text, const Leaf& leaf) {
  if (leaf.nested) return leaf.nested->fault();
  text = trimmed(text);
  const std::string invalid = "is not a valid " + to_string(*leaf.type);
  if (looks_like_null(text)) return fmt::format("{}; if it means NULL, set 'null-values' = '{}'", invalid, text);
  if (leaf.type->is_temporal()) return explain_bad_time(text, leaf);
  return leaf.type->is_numeric() ? explain_bad_number(text, leaf) : invalid;
}

}  // namespace weir
