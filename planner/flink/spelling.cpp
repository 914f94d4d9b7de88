#include "planner/flink/spelling.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/value/text.h"
#include "parser/value/timestamp_text.h"

namespace weir::flink {
namespace {

using namespace std::chrono;

std::string as_text(const std::string& time) { return fmt::format("DATE_FORMAT({}, 'yyyy-MM-dd HH:mm:ss')", time); }

/// `CONVERT_TZ` knows no fraction, so it only measures the offset.
std::string moved(const std::string& time, const TimeZone& zone, bool is_to_local) {
  if (zone.is_utc()) return time;
  const std::string zone_name = zone.name();
  if (zone_name.find('/') == std::string::npos && zone_name.find_first_of("+-") != std::string::npos)
    return fmt::format("({} {} {})", time, is_to_local ? '+' : '-', interval(zone.standard_offset()));
  return fmt::format(
      "TIMESTAMPADD(SECOND, TIMESTAMPDIFF(SECOND, TO_TIMESTAMP({0}), TO_TIMESTAMP(CONVERT_TZ({0}, {1}, {2}))), {3})",
      as_text(time), string(is_to_local ? "UTC" : zone_name), string(is_to_local ? zone_name : "UTC"), time);
}

}  // namespace

UserError cannot(const std::string& what, std::optional<Span> span, std::string hint) {
  return {ErrorCode::unsupported, what + " cannot run on Flink", span && span->end > span->begin ? span : std::nullopt,
          std::move(hint)};
}

std::string name(std::string_view text) {
  if (printable(text) != text) throw cannot("the name " + shown(text) + ", which has a control character,");
  return quoted_with('`', text);
}

std::string string(std::string_view text) {
  const auto is_control = [](char byte) { return static_cast<unsigned char>(byte) < ' ' || byte == '\x7F'; };
  if (std::ranges::none_of(text, is_control)) return quoted_with('\'', text);
  std::string escaped;
  for (const char byte : text)
    escaped +=
        is_control(byte) || byte == '\\' ? fmt::format("\\{:04X}", static_cast<int>(byte)) : std::string(1, byte);
  return "U&" + quoted_with('\'', escaped);
}

std::string type(const SqlType& type) {
  if (type.is_interval()) throw cannot("an interval that is not a constant", {}, "use TIMESTAMPDIFF or TIMESTAMPADD");
  if (type.is(TypeKind::null) || type.is(TypeKind::json)) return "STRING";
  if (type.is(TypeKind::array)) return fmt::format("ARRAY<{}>", flink::type(*type.element));
  if (type.is(TypeKind::map))
    return fmt::format("MAP<{}, {}>", flink::type(type.key_type()), flink::type(type.value_type()));
  if (!type.is(TypeKind::row)) return to_string(type);
  std::vector<std::string> fields;
  fields.reserve(type.fields.size());
  for (const Field& field : type.fields) fields.push_back(name(field.name) + ' ' + flink::type(field.type));
  return "ROW<" + joined(fields, ", ") + '>';
}

/// A leading field has two digits, and days can have three.
std::string interval(Duration length) {
  if (length % 1ms != Duration{}) throw cannot("an interval with a fraction of a millisecond");
  if (length < Duration{}) return "(-" + interval(-length) + ')';
  for (const auto& [unit, word] :
       {std::pair<Duration, const char*>{days{1}, "DAY"}, {1h, "HOUR"}, {1min, "MINUTE"}, {1s, "SECOND"}}) {
    if (length % unit == Duration{} && length / unit < 100) return fmt::format("INTERVAL '{}' {}", length / unit, word);
  }
  if (length < 100s) return fmt::format("INTERVAL '{}.{:03}' SECOND", length / 1s, length % 1s / 1ms);
  if (length >= days{1000})
    return fmt::format("({} * {} + {})", length / days{1}, interval(days{1}), interval(length % days{1}));
  return fmt::format("INTERVAL '{} {:02}:{:02}:{:02}.{:03}' DAY(3) TO SECOND(3)", length / days{1},
                     length % days{1} / 1h, length % 1h / 1min, length % 1min / 1s, length % 1s / 1ms);
}

std::string cast(const std::string& value, const SqlType& to) { return fmt::format("CAST({} AS {})", value, type(to)); }

std::string constant(const Value& value, const SqlType& type) {
  if (is_null(value)) return cast("NULL", type);
  if (type.is(TypeKind::interval)) return interval(Duration{std::get<int64_t>(value)});
  if (type.is(TypeKind::months)) return fmt::format("({} * INTERVAL '1' MONTH)", std::get<int64_t>(value));
  if (type.is(TypeKind::timestamp)) {
    std::string text;
    append_sql_timestamp(text, LocalTime{Duration{std::get<int64_t>(value)}}, std::min(type.precision, 6));
    return "TIMESTAMP " + string(text);
  }
  const std::string text = to_text(value, type);
  if (type.is(TypeKind::string)) return string(text);
  if (type.is(TypeKind::date)) return "DATE " + string(text);
  if (type.is(TypeKind::boolean)) return upper_case(text);
  return type.is(TypeKind::integer) && text[0] != '-' ? text : cast(type.is_floating() ? string(text) : text, type);
}

std::string to_local(const std::string& time, const TimeZone& zone) { return moved(time, zone, true); }
std::string to_instant(const std::string& time, const TimeZone& zone) { return moved(time, zone, false); }

std::string millis_of(const std::string& time) {
  return fmt::format("(UNIX_TIMESTAMP({}) * 1000 + MOD(EXTRACT(MILLISECOND FROM {}), 1000))", as_text(time), time);
}

std::string from_millis(const std::string& millis) {
  return fmt::format("CAST(TO_TIMESTAMP_LTZ({}, 3) AS TIMESTAMP(3))", millis);
}

}  // namespace weir::flink
