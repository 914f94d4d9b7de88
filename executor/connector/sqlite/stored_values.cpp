#include "executor/connector/sqlite/stored_values.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "executor/column/byte_codec.h"
#include "parser/value/text.h"
#include "parser/value/timestamp_text.h"

namespace weir::sqlite {
namespace {

std::string number_text(double number) {
  const bool is_whole = std::abs(number) < 0x1p63 && number == std::trunc(number);
  return is_whole ? std::to_string(static_cast<int64_t>(number)) : fmt::format("{}", number);
}

}  // namespace

Stored StoredValues::of_decimal(Decimal value) {
  Decimal reduced = value;
  for (; reduced.scale > 0 && reduced.units % 10 == 0; --reduced.scale) reduced.units /= 10;
  if (reduced.scale == 0 && reduced.units >= INT64_MIN && reduced.units <= INT64_MAX)
    return static_cast<int64_t>(reduced.units);
  if (fits_precision(reduced.units, exact_digits)) return to_double(reduced);
  append_decimal(text_, value.units, value.scale);
  return text_;
}

Stored StoredValues::of(const Batch& batch, Row row, size_t column) {
  const SqlType& type = sink_.shape.schema[column].type;
  const Column& values = *batch.columns[sink_.shape.offsets[column]];
  text_.clear();
  if (values.is_null(row)) return {};
  if (type.is_integer() || type.is(TypeKind::boolean)) return values.values<int64_t>()[row];
  if (type.is(TypeKind::string)) return values.values<std::string_view>()[row];
  if (type.is(TypeKind::decimal))
    return of_decimal(
        {values.storage() == Storage::int128 ? values.values<Int128>()[row] : values.values<int64_t>()[row],
         type.scale});
  // SQLite would turn NaN into NULL, so that is stored as text.
  if (type.is_floating() && !std::isnan(values.values<double>()[row])) return values.values<double>()[row];
  if (type.is(TypeKind::timestamp)) {
    append_sql_timestamp(text_, LocalTime{Duration{values.values<int64_t>()[row]}}, type.precision > 3 ? 6 : 3);
  } else {
    writer_.append_value(text_, batch, row, column);
  }
  return text_;
}

std::optional<std::string> StoredValues::cell_of(const Stored& value, const SqlType& type) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return std::to_string(*whole);
  if (const auto* number = std::get_if<double>(&value)) return number_text(*number);
  const auto* text = std::get_if<std::string_view>(&value);
  if (text == nullptr) return std::nullopt;
  // A column of the type TEXT spells a small decimal with an exponent.
  const bool has_exponent = type.is(TypeKind::decimal) && text->find('e') != std::string_view::npos;
  const std::optional<double> number = has_exponent ? parse_double(*text) : std::nullopt;
  return number ? number_text(*number) : std::string(*text);
}

std::string StoredValues::key_of(const std::vector<std::optional<std::string>>& cells) const {
  std::map<std::string, size_t> by_name;
  for (const size_t column : sink_.key) by_name.emplace(lower_case(sink_.shape.schema[column].name), column);
  ByteWriter key;
  for (const auto& [name, column] : by_name) {
    key.flag(cells[column].has_value());
    key.text(cells[column].value_or(""));
  }
  return key.take();
}

void StoredValues::operator()(const Batch& batch, Row row, StoredRow& spelt) {
  spelt.cells.clear();
  for (size_t column = 0; const Field& field : sink_.shape.schema)
    spelt.cells.push_back(cell_of(of(batch, row, column++), field.type));
  spelt.key = key_of(spelt.cells);
}

}  // namespace weir::sqlite
