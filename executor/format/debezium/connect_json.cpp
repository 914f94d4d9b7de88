#include "executor/format/debezium/connect_json.h"

#include <absl/strings/escaping.h>

#include <charconv>
#include <map>

#include "executor/format/typed/meanings.h"
#include "parser/value/json_printer.h"
#include "parser/value/timestamp_text.h"

namespace weir {
namespace {

/// Null if it has no such member.
std::string_view member_of(std::string_view object, std::string_view quoted_key) {
  JsonSplitter splitter;
  for (const auto& [key, value] : splitter.split(object)) {
    if (key == quoted_key) return value;
  }
  return "null";
}

/// It may stand in quotes.
std::optional<int64_t> whole_number(std::string_view text) {
  if (text.starts_with('"')) text = text.substr(1, text.size() - 2);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

bool append_packed_decimal(std::string& out, std::string_view base64, std::optional<int64_t> scale) {
  std::string buffer;
  std::string bytes;
  const std::string_view text = base64.starts_with('"') ? unquoted_json(base64, buffer) : "";
  const auto units = scale && !text.empty() && absl::Base64Unescape({text.data(), text.size()}, &bytes)
                         ? big_endian_number(bytes)
                         : std::nullopt;
  if (!units || !scale) return false;
  append_scaled_number(out, *units, *scale);
  return true;
}

}  // namespace

struct ConnectJson::Type {
  explicit Type(std::string_view schema) {
    std::string buffer;
    const std::string_view name = member_of(schema, R"("name")");
    if (name.starts_with('"')) meaning = connect_meaning(unquoted_json(name, buffer));
    scale = whole_number(member_of(member_of(schema, R"("parameters")"), R"("scale")"));
    JsonSplitter splitter;
    for (const JsonPart& field : splitter.split(member_of(schema, R"("fields")")))
      add(member_of(field.value, R"("field")"), field.value);
    for (const char* key : {R"("items")", R"("values")"}) {
      if (const std::string_view each = member_of(schema, key); each != "null") add("", each);
    }
  }

  void add(std::string_view key, std::string_view schema) {
    auto part = std::make_unique<Type>(schema);
    if (!part->meaning.is(Meaning::Kind::plain) || !part->parts.empty()) parts.emplace(key, std::move(part));
  }

  Meaning meaning;
  std::optional<int64_t> scale;
  /// Only those that need converting, by their keys in quotes. The empty key stands for all elements.
  std::map<std::string, std::unique_ptr<Type>, std::less<>> parts;
};

ConnectJson::ConnectJson() = default;

ConnectJson::~ConnectJson() = default;

/// Returns false if the value is not what its schema says. It is then left for its column to refuse.
bool ConnectJson::append_scalar(std::string_view value, const Type& type) {
  using enum Meaning::Kind;
  const Meaning& meaning = type.meaning;
  std::string text;
  if (meaning.is(decimal)) return append_packed_decimal(payload_, value, type.scale);
  if (meaning.is(variable_decimal))
    return append_packed_decimal(payload_, member_of(value, R"("value")"),
                                 whole_number(member_of(value, R"("scale")")));
  if (meaning.is(json)) return value.starts_with('"') && append_canonical_json(payload_, unquoted_json(value, text));
  const std::optional<int64_t> count = whole_number(value);
  const std::optional<int64_t> moment = count && meaning.is_moment() ? meaning.moment(*count, {}) : count;
  if (!moment) return false;
  if (meaning.is(time_of_day)) text = meaning.time_of_day(*moment);
  if (meaning.is(date)) append_date(text, *moment);
  if (meaning.is(instant)) text = iso_timestamp(instant_at(*moment));
  if (meaning.is(local_time)) append_sql_timestamp(text, LocalTime{Duration{*moment}}, 6);
  append_json_string(payload_, text);
  return true;
}

void ConnectJson::append(std::string_view value, const Type& type) {
  const bool is_plain = type.meaning.is(Meaning::Kind::plain);
  if (!is_plain && append_scalar(value, type)) return;
  if (!is_plain || (!value.starts_with('{') && !value.starts_with('['))) return void(payload_ += value);
  payload_ += value.front();
  JsonSplitter splitter;
  for (const char* comma = ""; const auto& [key, part] : splitter.split(value)) {
    payload_.append(std::exchange(comma, ",")).append(key).append(key.empty() ? "" : ":");
    const auto own = type.parts.contains("") ? type.parts.begin() : type.parts.find(key);
    own != type.parts.end() ? append(part, *own->second) : void(payload_ += part);
  }
  payload_ += value.back();
}

std::string_view ConnectJson::unwrapped(std::string_view message) {
  if (message.find(R"("payload")") == std::string_view::npos) return message;
  std::vector<JsonPart> parts = splitter_.split(message);
  std::ranges::sort(parts, {}, &JsonPart::key);
  if (parts.size() != 2 || parts[0].key != R"("payload")" || parts[1].key != R"("schema")") return message;
  if (!type_ || parts[1].value != schema_) type_ = std::make_unique<Type>(schema_ = parts[1].value);
  payload_.clear();
  append(parts[0].value, *type_);
  return payload_;
}

}  // namespace weir
