#include "executor/format/postgres/value_writer.h"

#include <fmt/format.h>

#include <charconv>

#include "executor/format/postgres/big_endian.h"
#include "parser/value/nested.h"
#include "parser/value/text.h"
#include "parser/value/timestamp_text.h"
#include "planner/postgres/types.h"

namespace weir::postgres {
namespace {

void drop_zeros_of_fraction(std::string& out) {
  while (out.back() == '0') out.pop_back();
  if (out.back() == '.') out.pop_back();
}

void append_timestamp(std::string& out, Instant time, const TimeZone& zone) {
  const LocalTime local = zone.to_local(time);
  append_sql_timestamp(out, local, 6);
  drop_zeros_of_fraction(out);
  if (zone.is_utc()) return void(out += "+00");
  const int64_t offset = (local.time_since_epoch() - time.time_since_epoch()).count() / 1'000'000;
  const int64_t seconds = std::abs(offset);
  out += fmt::format("{}{:02}", offset < 0 ? '-' : '+', seconds / 3600);
  if (seconds % 3600 != 0) out += fmt::format(":{:02}", seconds / 60 % 60);
  if (seconds % 60 != 0) out += fmt::format(":{:02}", seconds % 60);
}

void append_interval(std::string& out, int64_t count, const SqlType& type) {
  const size_t start = out.size();
  const auto add = [&](int64_t amount, std::string_view unit) {
    if (amount != 0)
      out += fmt::format("{}{} {}{}", out.size() > start ? " " : "", amount, unit, amount == 1 ? "" : "s");
  };
  const bool is_months = type.is(TypeKind::months);
  add(is_months ? count / 12 : 0, "year");
  add(is_months ? count % 12 : count / micros_per_day, is_months ? "mon" : "day");
  const int64_t micros = is_months ? 0 : std::abs(count % micros_per_day);
  if (micros == 0 && out.size() > start) return;
  out += fmt::format("{}{}{:02}:{:02}:{:02}.{:06}", out.size() > start ? " " : "", count < 0 ? "-" : "",
                     micros / 3'600'000'000, micros / 60'000'000 % 60, micros / 1'000'000 % 60, micros % 1'000'000);
  drop_zeros_of_fraction(out);
}

/// The fewest digits that give the value back. The exponent is written from the size on at which digits get lost.
template <class Float>
void append_float(std::string& out, Float value) {
  if (!std::isfinite(value)) return void(out += std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
  constexpr Float large = std::is_same_v<Float, float> ? Float(1e6) : Float(1e15);
  const bool is_plain = value == 0 || (std::abs(value) >= Float(1e-4) && std::abs(value) < large);
  std::array<char, 48> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value,
                                          is_plain ? std::chars_format::fixed : std::chars_format::scientific)
                                .ptr);
}

template <class T>
void append_scalar_text(std::string& out, T value, const SqlType& type, const TimeZone& zone) {
  if constexpr (std::is_same_v<T, double>) {
    return type.is(TypeKind::real) ? append_float(out, static_cast<float>(value)) : append_float(out, value);
  } else if constexpr (std::is_same_v<T, int64_t>) {
    if (type.is(TypeKind::boolean)) return void(out += value != 0 ? 't' : 'f');
    if (type.is(TypeKind::timestamp)) return append_timestamp(out, instant_at(value), zone);
    if (type.is_interval()) return append_interval(out, value, type);
  }
  weir::append_text(out, value, type, zone);
}

/// Its digits are of base 10,000, and the point stands between two of them.
void append_numeric(std::string& out, Int128 units, int scale) {
  std::string digits;
  append_decimal(digits, units < 0 ? -units : units, 0);
  const int fraction_groups = (scale + 3) / 4;
  digits.append(static_cast<size_t>(4 * fraction_groups - scale), '0');
  digits.insert(0, (4 - digits.size() % 4) % 4, '0');
  const int weight = units == 0 ? 0 : static_cast<int>(digits.size() / 4) - fraction_groups - 1;
  while (digits.ends_with("0000")) digits.resize(digits.size() - 4);
  for (const int word : {static_cast<int>(digits.size() / 4), weight, units < 0 ? 0x4000 : 0, scale})
    append_number(out, static_cast<int16_t>(word));
  for (size_t at = 0; at < digits.size(); at += 4)
    append_number(out, static_cast<int16_t>(std::stoi(digits.substr(at, 4))));
}

void append_whole_number(std::string& out, int64_t value, const SqlType& type) {
  using enum TypeKind;
  switch (type.kind) {
    case boolean:
      return void(out += static_cast<char>(value));
    case tinyint:
    case smallint:
      return append_number(out, static_cast<int16_t>(value));
    case integer:
    case date:
      return append_number(out, static_cast<int32_t>(type.is(date) ? value - days_before_2000 : value));
    case decimal:
      return append_numeric(out, value, type.scale);
    case interval:
    case months:
      append_number(out, type.is(months) ? 0 : value % micros_per_day);
      append_number(out, static_cast<int32_t>(type.is(months) ? 0 : value / micros_per_day));
      return append_number(out, static_cast<int32_t>(type.is(months) ? value : 0));
    default:
      append_number(out, type.is(timestamp) ? value - days_before_2000 * micros_per_day : value);
  }
}

template <class T>
void append_scalar_binary(std::string& out, T value, const SqlType& type) {
  if constexpr (std::is_same_v<T, double>) {
    type.is(TypeKind::real) ? append_number(out, static_cast<float>(value)) : append_number(out, value);
  } else if constexpr (std::is_same_v<T, Int128>) {
    append_numeric(out, value, type.scale);
  } else if constexpr (std::is_same_v<T, int64_t>) {
    append_whole_number(out, value, type);
  } else {
    out += value;
  }
}

/// Calls `visit` with an optional for each element.
template <class Visit>
void for_each_scalar(std::string_view array, const SqlType& element, Visit visit) {
  with_storage(element.storage(), [&]<class T>(T) {
    for (NestedCursor in(array); in.has_next();)
      visit(in.is_there() ? std::optional{in.take<T>(element)} : std::nullopt);
  });
}

void append_array_text(std::string& out, std::string_view array, const SqlType& element, const TimeZone& zone) {
  const size_t start = (out += '{').size();
  std::string text;
  for_each_scalar(array, element, [&](const auto& value) {
    if (out.size() > start) out += ',';
    if (!value) return void(out += "NULL");
    append_scalar_text(text.erase(), *value, element, zone);
    append_array_element(out, text);
  });
  out += '}';
}

void append_array_binary(std::string& out, std::string_view array, const SqlType& element) {
  std::string values;
  uint32_t count = 0;
  uint32_t has_nulls = 0;
  for_each_scalar(array, element, [&](const auto& value) {
    ++count;
    const size_t start = values.size();
    append_number(values, int32_t{-1});
    if (!value) return void(has_nulls = 1);
    append_scalar_binary(values, *value, element);
    put_size(values, start, values.size() - start - sizeof(int32_t));
  });
  for (const uint32_t word : {count > 0 ? 1U : 0U, has_nulls, oid_of(element)}) append_number(out, word);
  if (count == 0) return;
  for (const uint32_t word : {count, 1U}) append_number(out, word);
  out += values;
}

}  // namespace

void append_array_element(std::string& out, std::string_view text) {
  if (!text.empty() && text.find_first_of("{},\"\\ \t\n\r\v\f") == std::string_view::npos && !same_name(text, "NULL"))
    return void(out += text);
  out += '"';
  for (const char c : text) (c == '"' || c == '\\' ? out += '\\' : out) += c;
  out += '"';
}

void ValueWriter::append_text(std::string& out, const Batch& batch, Row row, size_t column) const {
  const SqlType& type = schema_[column].type;
  const Column& values = *batch.columns[leaves_[column]];
  if (!type.is_nested())
    return values.visit([&](const auto* cells) { append_scalar_text(out, cells[row], type, zone_); });
  if (is_plain_array(type)) return append_array_text(out, values.values<std::string_view>()[row], *type.element, zone_);
  json_.append_value(out, batch, row, column);
}

void ValueWriter::append_binary(std::string& out, const Batch& batch, Row row, size_t column) const {
  const SqlType& type = schema_[column].type;
  const Column& values = *batch.columns[leaves_[column]];
  if (!type.is_nested()) return values.visit([&](const auto* cells) { append_scalar_binary(out, cells[row], type); });
  if (is_plain_array(type)) return append_array_binary(out, values.values<std::string_view>()[row], *type.element);
  // This is the version of jsonb's binary form, which is its text.
  json_.append_value(out += '\1', batch, row, column);
}

}  // namespace weir::postgres
