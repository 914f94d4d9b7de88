#include "server/postgres/binary_values.h"

#include <fmt/format.h>

#include "executor/format/postgres/big_endian.h"
#include "executor/format/typed/meanings.h"
#include "parser/value/json_printer.h"
#include "parser/value/timestamp_text.h"

namespace weir::postgres {
namespace {

UserError bad_binary(const Type& type) {
  return UserError(ErrorCode::invalid, fmt::format("a parameter is not a {} that Weir can hold", type.spelling))
      .with_sql_state("22P03");
}

std::string numeric_text(FieldReader in, const Type& type) {
  constexpr int most_groups = 12;
  const int groups = in.number<int16_t>();
  const int weight = in.number<int16_t>();
  const auto sign = in.number<uint16_t>();
  const int scale = in.number<int16_t>();
  if ((sign != 0 && sign != 0x4000) || std::abs(weight) > most_groups || groups > 2 * most_groups || scale < 0 ||
      scale > 4 * most_groups)
    throw bad_binary(type);
  std::string whole = sign != 0 ? "-0" : "0";
  std::string fraction;
  for (int place = std::max(weight, -1); place > std::min(weight - groups, -1); --place) {
    const int digits = place <= weight && place > weight - groups ? in.number<uint16_t>() : 0;
    if (digits > 9999) throw bad_binary(type);
    (place >= 0 ? whole : fraction) += fmt::format("{:04}", digits);
  }
  fraction.resize(static_cast<size_t>(scale), '0');
  return scale > 0 ? whole + '.' + fraction : whole;
}

std::string time_text(FieldReader in, const Type& type) {
  constexpr int64_t most_days = 3'000'000;
  const bool is_date = type.kind == TypeKind::date;
  const int64_t count = is_date ? in.number<int32_t>() : in.number<int64_t>();
  const int64_t days = is_date ? count : count / micros_per_day;
  if (std::abs(days) > most_days) throw bad_binary(type);
  const int64_t micros = count * (is_date ? micros_per_day : 1) + days_before_2000 * micros_per_day;
  if (!is_timestamp(instant_at(micros))) throw bad_binary(type);
  std::string text;
  is_date ? append_date(text, count + days_before_2000) : append_sql_timestamp(text, LocalTime{Duration{micros}}, 6);
  return type.oid == timestamp_oid ? text + 'Z' : text;
}

std::string interval_text(FieldReader in) {
  const auto micros = in.number<int64_t>();
  const auto days = in.number<int32_t>();
  const auto months = in.number<int32_t>();
  std::string text = months != 0 ? fmt::format("{} months ", months) : "";
  if (days != 0) text += fmt::format("{} days ", days);
  return micros != 0 || text.empty() ? text + fmt::format("{} microseconds", micros) : text;
}

std::string scalar_text(std::string_view bytes, const Type& type) {
  using enum TypeKind;
  if (type.size > 0 && std::ssize(bytes) != type.size && (type.kind != string || type.oid == uuid_oid))
    throw bad_binary(type);
  FieldReader in(bytes);
  switch (type.kind) {
    case boolean:
      return bytes[0] != 0 ? "true" : "false";
    case smallint:
      return std::to_string(in.number<int16_t>());
    case integer:
      return std::to_string(in.number<int32_t>());
    case bigint:
      return type.size == 4 ? std::to_string(in.number<uint32_t>()) : std::to_string(in.number<int64_t>());
    case real:
      return fmt::format("{}", in.number<float>());
    case double_precision:
      return fmt::format("{}", in.number<double>());
    case decimal:
      return numeric_text(in, type);
    case date:
    case timestamp:
      return time_text(in, type);
    case interval:
      return interval_text(in);
    default:
      if (type.oid == jsonb_oid && in.number<char>() != 1) throw bad_binary(type);
      return type.oid == uuid_oid ? uuid_text(bytes) : std::string(in.rest());
  }
}

/// As JSON.
std::string array_text(FieldReader in, const Type& element) {
  const auto dimensions = in.number<uint32_t>();
  in.bytes(4);
  const Type* const named = find_type(in.number<Oid>());
  if (dimensions > 1) throw unsupported("a parameter that is an array of several dimensions");
  const uint32_t count = dimensions > 0 ? in.number<uint32_t>() : 0;
  if (dimensions > 0) in.bytes(4);
  std::string json = "[";
  for (uint32_t i = 0; i < count; ++i) {
    if (i > 0) json += ',';
    const std::optional<std::string_view> value = in.value();
    const std::string text = value ? scalar_text(*value, named != nullptr ? *named : element) : "null";
    !value || element.kind == TypeKind::json ? void(json += text) : append_json_string(json, text);
  }
  return json + ']';
}

}  // namespace

std::string text_of_binary(std::string_view bytes, Oid type) {
  const Type* const known = find_type(type);
  if (known == nullptr) throw unsupported(fmt::format("a binary parameter of the type {}", type));
  return type == known->oid ? scalar_text(bytes, *known) : array_text(FieldReader(bytes), *known);
}

}  // namespace weir::postgres
