#include "parser/value/value.h"

#include <fast_float/fast_float.h>

#include <charconv>
#include <cmath>

#include "parser/value/interval_text.h"
#include "parser/value/json_printer.h"
#include "parser/value/text.h"
#include "parser/value/timestamp_text.h"

namespace weir {
namespace {

template <class Number, class... Format>
void append_number(std::string& out, Number number, Format... format) {
  std::array<char, 48> buffer{};
  const char* end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), number, format...).ptr;
  out.append(buffer.data(), static_cast<size_t>(end - buffer.data()));
}

}  // namespace

Value exact_value(Int128 units, const SqlType& type) {
  if (type.storage() == Storage::int128) return units;
  return static_cast<int64_t>(units);
}

void append_text(std::string& out, int64_t value, const SqlType& type, const TimeZone& zone) {
  switch (type.kind) {
    case TypeKind::boolean:
      out += value != 0 ? "true" : "false";
      return;
    case TypeKind::decimal:
      return append_decimal(out, value, type.scale);
    case TypeKind::date:
      return append_date(out, value);
    case TypeKind::timestamp:
      return append_iso_timestamp(out, instant_at(value), zone);
    case TypeKind::interval:
    case TypeKind::months:
      out += to_string(Interval{value, type.is(TypeKind::months)});
      return;
    default:
      return append_number(out, value);
  }
}

void append_text(std::string& out, double value, const SqlType& type, const TimeZone& /*zone*/) {
  if (!std::isfinite(value)) {
    out += std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    return;
  }
  const bool plain = value == 0 || (std::abs(value) >= 1e-5 && std::abs(value) < 1e16);
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  if (type.is(TypeKind::real)) {
    append_number(out, static_cast<float>(value), format);
  } else {
    append_number(out, value, format);
  }
  if (plain && value == std::trunc(value)) out += ".0";
}

void append_text(std::string& out, Int128 value, const SqlType& type, const TimeZone& /*zone*/) {
  append_decimal(out, value, type.scale);
}

void append_text(std::string& out, std::string_view value, const SqlType& type, const TimeZone& zone) {
  type.is_collection() ? JsonPrinter{zone}.append(out, value, type) : void(out += value);
}

std::string to_text(const Value& value, const SqlType& type, const TimeZone& zone) {
  std::string text;
  std::visit(
      [&]<class T>(const T& held) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          text = "NULL";
        } else {
          append_text(text, held, type, zone);
        }
      },
      value);
  return text;
}

std::optional<double> parse_double(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (text.empty()) return std::nullopt;
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  if (std::isinf(value) && text.find_first_of("iI") == std::string_view::npos) return std::nullopt;
  return value;
}

std::optional<bool> parse_boolean(std::string_view text) {
  for (const std::string_view yes : {"true", "t", "yes", "y", "1"}) {
    if (same_name(text, yes)) return true;
  }
  for (const std::string_view no : {"false", "f", "no", "n", "0"}) {
    if (same_name(text, no)) return false;
  }
  return std::nullopt;
}

}  // namespace weir
