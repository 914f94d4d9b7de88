#include "executor/format/field_parsers.h"

#include <fmt/core.h>

#include "executor/column/ranges.h"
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

std::optional<int64_t> read_boolean(const Leaf& /*leaf*/, Text text) {
  const auto value = parse_boolean(text);
  return value ? std::optional<int64_t>{*value ? 1 : 0} : std::nullopt;
}

std::optional<int64_t> read_date(const Leaf& /*leaf*/, Text text) { return parse_date(text); }

std::optional<int64_t> read_timestamp(const Leaf& leaf, Text text) {
  auto instant = parse_timestamp(text, leaf.schema->zone);
  if (!instant) instant = parse_epoch(text, leaf.schema->epoch_unit);
  return instant ? std::optional{micros_of(truncated(*instant, leaf.type->precision))} : std::nullopt;
}

bool parse_string(Leaf& leaf, Row row, Text text) {
  leaf.put(row, leaf.column.keep(text));
  return true;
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
  if (type.is(TypeKind::string)) {
    leaf.kind = Leaf::Kind::string;
    leaf.parse = parse_string;
  } else if (type.is(TypeKind::timestamp)) {
    leaf.kind = Leaf::Kind::timestamp;
    leaf.parse = parse_trimmed<int64_t, read_timestamp>;
    leaf.fraction_digits = static_cast<unsigned>(std::min(type.precision, 6));
    learn_day(leaf, "1970-01-01 ");
  } else if (type.is(TypeKind::date)) {
    leaf.parse = parse_trimmed<int64_t, read_date>;
  } else if (type.is(TypeKind::boolean)) {
    leaf.parse = parse_trimmed<int64_t, read_boolean>;
  } else if (type.is_floating()) {
    leaf.parse = parse_trimmed<double, read_floating>;
  } else if (type.storage() == Storage::int128) {
    leaf.parse = parse_trimmed<Int128, read_exact<Int128>>;
  } else {
    leaf.kind = Leaf::Kind::number;
    leaf.parse = parse_trimmed<int64_t, read_exact<int64_t>>;
    leaf.fraction_digits = static_cast<unsigned>(type.scale);
    leaf.most = type.is_integer() ? integer_max(type.kind) : static_cast<int64_t>(power_of_ten(type.precision) - 1);
  }
}

std::string explain_bad_field(Text text, const SqlType& type, EpochUnit epoch_unit) {
  using Status = ParsedDecimal::Status;
  const Status number = parse_decimal(trimmed(text), max_decimal_precision, 0).status;
  if (type.is(TypeKind::timestamp) && number == Status::invalid) {
    return "is not a valid ISO 8601 timestamp, such as 2026-01-31T23:59:59.999Z";
  }
  if (type.is(TypeKind::timestamp) && epoch_unit == EpochUnit::detect) {
    return "is not an epoch time between 1990 and 2100 in any unit; set 'epoch-unit' to 's', 'ms', 'us' or 'ns'";
  }
  if (type.is(TypeKind::date)) return "is not a valid ISO 8601 date, such as 2026-01-31";
  if (number == Status::invalid || type.is(TypeKind::boolean)) return "is not a valid " + to_string(type);
  if (type.is_integer() && number == Status::rounded)
    return fmt::format("has a fraction, which {} cannot hold", to_string(type));
  return "is out of range for " + to_string(type);
}

}  // namespace weir
