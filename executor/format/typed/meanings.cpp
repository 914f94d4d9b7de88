#include "executor/format/typed/meanings.h"

#include <fmt/format.h>

#include <map>

namespace weir {

std::optional<SqlType> Meaning::type() const {
  if (is_moment()) return is(Kind::date) ? SqlType{TypeKind::date} : SqlType::timestamp(std::min(scale, 6));
  if (is(Kind::time_of_day) || is(Kind::uuid)) return SqlType{TypeKind::string};
  if (is(Kind::json) || is(Kind::variable_decimal)) return SqlType{TypeKind::json};
  const bool fits =
      is(Kind::decimal) && precision > 0 && precision <= max_decimal_precision && scale >= 0 && scale <= precision;
  return fits ? std::optional{SqlType::decimal(precision, scale)} : std::nullopt;
}

std::string Meaning::time_of_day(int64_t count) const {
  const auto unit = static_cast<uint64_t>(power_of_ten(scale));
  const uint64_t size = count < 0 ? 0 - static_cast<uint64_t>(count) : static_cast<uint64_t>(count);
  const uint64_t seconds = size / unit;
  std::string text = fmt::format("{}{:02}:{:02}:{:02}.{:0{}}", count < 0 ? "-" : "", seconds / 3600, seconds / 60 % 60,
                                 seconds % 60, size % unit, scale);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

Meaning connect_meaning(std::string_view name) {
  using enum Meaning::Kind;
  static const std::map<std::string_view, Meaning> meanings{
      {"io.debezium.data.Json", {json}},
      {"io.debezium.data.VariableScaleDecimal", {variable_decimal}},
      {"io.debezium.time.Date", {date}},
      {"io.debezium.time.MicroTime", {Meaning::Kind::time_of_day, 6}},
      {"io.debezium.time.MicroTimestamp", {local_time, 6}},
      {"io.debezium.time.NanoTime", {Meaning::Kind::time_of_day, 9}},
      {"io.debezium.time.NanoTimestamp", {local_time, 9}},
      {"io.debezium.time.Time", {Meaning::Kind::time_of_day, 3}},
      {"io.debezium.time.Timestamp", {local_time, 3}},
      {"org.apache.kafka.connect.data.Date", {date}},
      {"org.apache.kafka.connect.data.Decimal", {decimal}},
      {"org.apache.kafka.connect.data.Time", {Meaning::Kind::time_of_day, 3}},
      {"org.apache.kafka.connect.data.Timestamp", {instant, 3}}};
  const auto found = meanings.find(name);
  return found != meanings.end() ? found->second : Meaning{};
}

std::optional<Int128> big_endian_number(std::string_view bytes) {
  Int128 number = !bytes.empty() && static_cast<uint8_t>(bytes[0]) >= 0x80 ? -1 : 0;
  for (const char byte : bytes) {
    if (number >> 119U != 0 && number >> 119U != -1) return std::nullopt;
    number = number * 256 + static_cast<uint8_t>(byte);
  }
  return fits_precision(number, max_decimal_precision) ? std::optional{number} : std::nullopt;
}

void append_scaled_number(std::string& out, Int128 units, int64_t scale) {
  const bool is_usual = scale >= 0 && scale <= max_decimal_precision;
  append_decimal(out, units, is_usual ? static_cast<int>(scale) : 0);
  if (!is_usual) out += fmt::format("e{}", -std::clamp<int64_t>(scale, -1'000'000, 1'000'000));
}

std::string uuid_text(std::string_view bytes) {
  std::string text;
  for (size_t i = 0; i < bytes.size(); ++i)
    text += fmt::format("{}{:02x}", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", static_cast<uint8_t>(bytes[i]));
  return text;
}

}  // namespace weir
