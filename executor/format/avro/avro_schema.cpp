#include "executor/format/avro/avro_schema.h"

#include <simdjson.h>

#include <charconv>
#include <map>
#include <set>

#include "executor/format/typed/typed_file.h"

namespace weir {
namespace {

using Json = simdjson::dom::element;
using AvroKind = AvroType::Kind;

std::string_view text_at(Json object, std::string_view key) {
  std::string_view text;
  return object[key].get(text) == simdjson::SUCCESS ? text : "";
}

int number_at(Json object, std::string_view key, int otherwise) {
  int64_t number = 0;
  return object[key].get(number) == simdjson::SUCCESS ? static_cast<int>(std::clamp<int64_t>(number, -1, INT32_MAX))
                                                      : otherwise;
}

/// As the format says, a logical type that does not go with its type is ignored.
Meaning meaning_of(Json object, const AvroType& type) {
  using enum Meaning::Kind;
  static const std::map<std::string_view, Meaning> logical{{"date", {date}},
                                                           {"time-millis", {time_of_day, 3}},
                                                           {"time-micros", {time_of_day, 6}},
                                                           {"timestamp-millis", {instant, 3}},
                                                           {"timestamp-micros", {instant, 6}},
                                                           {"timestamp-nanos", {instant, 9}},
                                                           {"local-timestamp-millis", {local_time, 3}},
                                                           {"local-timestamp-micros", {local_time, 6}},
                                                           {"local-timestamp-nanos", {local_time, 9}},
                                                           {"decimal", {decimal}},
                                                           {"uuid", {uuid}}};
  const auto known = logical.find(text_at(object, "logicalType"));
  Meaning meaning = known != logical.end()                 ? known->second
                    : text_at(object, "sqlType") == "JSON" ? Meaning{json}
                                                           : connect_meaning(text_at(object, "connect.name"));
  if (meaning.is(decimal))
    meaning = {decimal, number_at(object, "scale", 0), number_at(object, "precision", max_decimal_precision)};
  // Kafka Connect says 64 where it does not know.
  if (meaning.is(decimal) && meaning.scale <= max_decimal_precision)
    meaning.precision = std::min(meaning.precision, max_decimal_precision);
  const bool fits = meaning.is(decimal) ? type.is(AvroKind::bytes) || type.is(AvroKind::fixed)
                    : meaning.is(uuid)  ? type.is(AvroKind::fixed)
                    : meaning.is(json)  ? type.is(AvroKind::string)
                    : meaning.is(variable_decimal)
                        ? type.parts.size() == 2 && type.is(AvroKind::record) && type.parts[0]->is(AvroKind::int32) &&
                              type.parts[1]->is(AvroKind::bytes)
                        : type.is(AvroKind::int32) || type.is(AvroKind::int64);
  return fits ? meaning : Meaning{};
}

SqlType plain_type_of(const AvroType& type) {
  static constexpr std::array scalars{TypeKind::string, TypeKind::boolean, TypeKind::integer,
                                      TypeKind::bigint, TypeKind::real,    TypeKind::double_precision};
  if (type.kind <= AvroKind::enumeration)
    return {type.kind < AvroKind::bytes ? scalars.at(static_cast<size_t>(type.kind)) : TypeKind::string};
  if (type.is(AvroKind::array)) return SqlType::array(type.parts[0]->type);
  if (type.is(AvroKind::map)) return SqlType::map({TypeKind::string}, type.parts[0]->type);
  if (type.is_optional) return type.parts[type.parts[0]->is(AvroKind::null) ? type.parts.size() - 1 : 0]->type;
  SqlType row{type.is(AvroKind::record) && !type.parts.empty() ? TypeKind::row : TypeKind::json};
  for (size_t i = 0; row.is(TypeKind::row) && i < type.parts.size(); ++i)
    row.fields.push_back({type.names[i], type.parts[i]->type});
  return row;
}

class SchemaParser {
 public:
  explicit SchemaParser(std::deque<AvroType>& types) : types_(types) {}

  /// `space` is the namespace around it.
  const AvroType& parse(Json json, const std::string& space) {
    if (json.is_array()) return choice(json, space);
    if (json.is_string()) return named(json.get_string().value(), space);
    const Json inner = json["type"];
    if (!inner.is_string()) return parse(inner, space);
    const std::optional<AvroKind> kind = kind_named(inner.get_string().value());
    if (!kind) return parse(inner, space);
    AvroType& type = types_.emplace_back(AvroType{*kind});
    if (type.is(AvroKind::array) || type.is(AvroKind::map))
      type.parts = {&parse(json[type.is(AvroKind::map) ? "values" : "items"], space)};
    if (type.is(AvroKind::fixed) || type.is(AvroKind::enumeration) || type.is(AvroKind::record))
      define(type, json, space);
    type.meaning = meaning_of(json, type);
    if (type.is(AvroKind::fixed) && text_at(json, "logicalType") == "duration") type.lacking = "duration";
    return finished(type);
  }

 private:
  static std::optional<AvroKind> kind_named(std::string_view name) {
    static constexpr std::array<std::string_view, 13> names{"null",   "boolean", "int",    "long",  "float",
                                                            "double", "bytes",   "string", "fixed", "enum",
                                                            "array",  "map",     "record"};
    const auto* const found = std::ranges::find(names, name == "error" ? "record" : name);
    return found != names.end() ? std::optional{static_cast<AvroKind>(found - names.begin())} : std::nullopt;
  }

  static std::string full_name(std::string_view name, std::string_view space) {
    return name.find('.') != std::string_view::npos || space.empty() ? std::string(name)
                                                                     : fmt::format("{}.{}", space, name);
  }

  const AvroType& named(std::string_view name, const std::string& space) {
    if (const std::optional<AvroKind> kind = kind_named(name); kind && kind < AvroKind::fixed)
      return finished(types_.emplace_back(AvroType{*kind}));
    const auto found = defined_.contains(full_name(name, space)) ? defined_.find(full_name(name, space))
                                                                 : defined_.find(std::string(name));
    if (found == defined_.end())
      throw BrokenBytes(fmt::format("has a schema that uses the type {} without defining it", shown(name)));
    // A record has its type once it is finished.
    if (!found->second->type.is(TypeKind::null)) return *found->second;
    return types_.emplace_back(AvroType{AvroKind::recursion, {}, 0, {}, {found->second}, {TypeKind::json}});
  }

  const AvroType& choice(Json json, const std::string& space) {
    AvroType& type = types_.emplace_back(AvroType{AvroKind::choice});
    for (const Json branch : json.get_array()) type.parts.push_back(&parse(branch, space));
    const auto others =
        std::ranges::count_if(type.parts, [](const AvroType* branch) { return !branch->is(AvroKind::null); });
    type.is_optional = !type.parts.empty() && type.parts.size() <= 2 && others <= 1;
    if (std::ranges::count(type.parts, AvroKind::choice, &AvroType::kind) > 0)
      throw damaged("its schema has a union directly inside another");
    return finished(type);
  }

  void define(AvroType& type, Json json, const std::string& outer) {
    const std::string name =
        full_name(text_at(json, "name"), json["namespace"].is_string() ? text_at(json, "namespace") : outer);
    defined_[name] = &type;
    if (type.is(AvroKind::fixed)) type.size = json["size"].get_uint64();
    if (type.is(AvroKind::enumeration)) {
      for (const Json symbol : json["symbols"].get_array()) type.names.emplace_back(symbol.get_string().value());
    }
    if (!type.is(AvroKind::record)) return;
    const std::string space = name.find('.') == std::string::npos ? "" : name.substr(0, name.rfind('.'));
    std::set<std::string> names;
    for (const Json field : json["fields"].get_array()) {
      if (!names.insert(type.names.emplace_back(printable(field["name"].get_string().value()))).second ||
          type.names.back().empty())
        throw damaged("its schema has a field with no name of its own");
      type.parts.push_back(&parse(field["type"], space));
    }
  }

  const AvroType& finished(AvroType& type) {
    constexpr size_t most_types = 100'000;
    for (const AvroType* part : type.parts) {
      type.weight += part->weight;
      type.height = std::max(type.height, part->height + 1);
    }
    if (type.height > 200) throw BrokenBytes("has a schema that is nested deeper than 200 levels", ErrorCode::limit);
    all_weight_ += type.weight;
    if (type.weight > most_types || all_weight_ > 10 * most_types)
      throw BrokenBytes(fmt::format("has a schema of over {} types, when it is spelt out", most_types),
                        ErrorCode::limit);
    const std::optional<SqlType> meant = type.meaning.type();
    if (!meant && type.meaning.is(Meaning::Kind::decimal))
      type.lacking = fmt::format("DECIMAL({},{})", type.meaning.precision, type.meaning.scale);
    type.type = meant ? *meant : plain_type_of(type);
    return type;
  }

  std::deque<AvroType>& types_;
  std::map<std::string, const AvroType*> defined_;
  size_t all_weight_ = 0;
};

}  // namespace

AvroSchema::AvroSchema(std::string_view json) try {
  constexpr size_t deepest = 300;
  simdjson::dom::parser parser;
  if (parser.allocate(json.size() + 1, deepest) != simdjson::SUCCESS) throw std::bad_alloc();
  root_ = &SchemaParser(types_).parse(parser.parse(json.data(), json.size()), "");
} catch (const simdjson::simdjson_error&) {
  throw BrokenBytes("has a schema that is not one of Avro, or is nested too deeply");
}

}  // namespace weir
