#include "planner/flink/nested_calls.h"

#include <fmt/format.h>

#include "parser/value/text.h"
#include "planner/flink/spelling.h"

namespace weir::flink {
namespace {

using Arguments = std::vector<std::string>;

std::string as_int(const std::string& number) { return cast(number, {TypeKind::integer}); }

std::string collection_of(const Expr& call, const Arguments& leaves) {
  if (leaves.empty()) throw cannot("an empty ARRAY or MAP", call.span);
  if (call.type.is(TypeKind::array))
    return cast(fmt::format("ARRAY[{}]", joined(element_values(*call.type.element, leaves), ", ")), call.type);
  Arguments parts;
  const size_t step = leaf_count(*call.type.element) - 1;
  for (size_t key = 0; key < leaves.size(); key += step)
    parts.insert(parts.end(), {leaves[key], element_values(call.type.value_type(),
                                                           std::span(leaves).subspan(key + 1, step - 1))[0]});
  return cast(fmt::format("MAP[{}]", joined(parts, ", ")), call.type);
}

std::string subscript_of(const Expr& call, const Arguments& arguments) {
  const SqlType& from = call.arguments[0].type;
  const bool is_map = from.is(TypeKind::map);
  const auto* number = is_map ? nullptr : std::get_if<int64_t>(&call.arguments[1].value);
  if (number != nullptr && (*number < 1 || *number > INT32_MAX)) return cast("NULL", call.type);
  Leaves leaves;
  append_leaves(leaves, fmt::format("({})[{}]", arguments[0], is_map ? arguments[1] : as_int(arguments[1])),
                is_map ? from.value_type() : *from.element,
                [](const std::string& path, const SqlType&) { return path; });
  return leaves[static_cast<size_t>(call.arguments.size() > 2 ? std::get<int64_t>(call.arguments[2].value) : 0)]
      .value()
      .sql;
}

/// Flink has `JSON` only as text, and its paths only as literals.
std::string arrow_of(const Expr& call, const Arguments& arguments) {
  const auto* key = std::get_if<std::string>(&call.arguments[1].value);
  const auto* index = std::get_if<int64_t>(&call.arguments[1].value);
  if (key != nullptr ? key->find_first_of("'\\") != std::string::npos : index == nullptr || *index < 0)
    throw cannot(call.function + " with anything but a plain constant after it", call.span);
  const std::string place = fmt::format(
      "{}, {}", arguments[0], string(key != nullptr ? fmt::format("$['{}']", *key) : fmt::format("$[{}]", *index)));
  if (call.function == "->>") return fmt::format("COALESCE(JSON_VALUE({0}), JSON_QUERY({0}))", place);
  // In brackets, a scalar can be queried too.
  return fmt::format("REGEXP_EXTRACT(JSON_QUERY({} WITH UNCONDITIONAL ARRAY WRAPPER), '(?s)^.(.+).$', 1)", place);
}

std::string nested_cast_of(const Expr& call, const std::string& value) {
  const SqlType& from = call.arguments[0].type;
  if (from.is(TypeKind::null)) return cast("NULL", call.type);
  const auto is_text = [](const SqlType& type) { return type.is(TypeKind::string) || type.is(TypeKind::json); };
  if (is_text(from) && is_text(call.type)) return value;
  const auto prints_otherwise = [](const SqlType& type) { return type.is_temporal() || type.is(TypeKind::json); };
  if (is_text(from) || any_type(from, prints_otherwise) ||
      (call.type.is_collection() && any_type(call.type, prints_otherwise)))
    throw cannot(fmt::format("a cast from {} to {}", to_string(from), to_string(call.type)), call.span);
  return is_text(call.type) ? fmt::format("JSON_STRING({})", value) : cast(value, call.type);
}

std::string built_json(const Expr& call, const Arguments& arguments) {
  const bool is_object = call.function.starts_with("JSON_OBJECT");
  Arguments parts;
  for (size_t i = is_object ? 1 : 0; i < arguments.size(); i += is_object ? 2 : 1) {
    const SqlType& type = call.arguments[i].type;
    if (any_type(type, [](const SqlType& part) { return part.is_temporal(); }))
      throw cannot(call.function + " of a date or a time", call.span, "CAST it to a STRING");
    const std::string value = type.is(TypeKind::json) ? fmt::format("JSON({})", arguments[i]) : arguments[i];
    parts.push_back(is_object ? fmt::format("KEY {} VALUE {}", arguments[i - 1], value) : value);
  }
  const size_t space = std::min(call.function.find(' '), call.function.size());
  return fmt::format("{}({}{})", call.function.substr(0, space), joined(parts, ", "), call.function.substr(space));
}

/// Where one character stands for itself here, Flink has a regular expression.
Arguments with_quoted_separators(const Expr& call, Arguments arguments) {
  for (size_t i = 1; i < arguments.size(); ++i) {
    if (const auto& text = std::get<std::string>(call.arguments[i].value); text.size() == 1)
      arguments[i] = string("\\Q" + text + "\\E");
  }
  if (arguments.size() == 2) arguments.emplace_back("'='");
  return arguments;
}

}  // namespace

std::vector<std::string> element_values(const SqlType& type, std::span<const std::string> leaves) {
  Leaves all;
  for (const std::string& leaf : leaves) all.emplace_back(Leaf{leaf});
  std::vector<std::string> values;
  for (size_t first = 0; first < all.size(); first += leaf_count(type))
    values.push_back(column_value(all, first, type));
  return values;
}

std::string nested_call(const Expr& call, const Arguments& arguments) {
  const std::string& function = call.function;
  const auto plain = [](std::string_view name, const Arguments& all) {
    return fmt::format("{}({})", name, joined(all, ", "));
  };
  if (function == "[]") return subscript_of(call, arguments);
  if (function.ends_with("[]")) return collection_of(call, arguments);
  if (function.starts_with("->")) return arrow_of(call, arguments);
  // The cast around it is refused.
  if (function == "JSON BRACKETS") return arguments[0];
  if (function == "JSON TEXT") return fmt::format("JSON_VALUE('[' || {} || ']', '$[0]')", arguments[0]);
  if (function.ends_with("CAST") && (call.type.is_nested() || call.arguments[0].type.is_nested()))
    return nested_cast_of(call, arguments[0]);
  if (function.starts_with("JSON_OBJECT") || function.starts_with("JSON_ARRAY")) return built_json(call, arguments);
  if (function == "||" && call.type.is_nested()) return plain("ARRAY_CONCAT", arguments);
  if (function == "STR_TO_MAP") return plain(function, with_quoted_separators(call, arguments));
  if (function == "ARRAY_SLICE")
    return plain(function, {arguments[0], as_int(arguments[1]), arguments.size() > 2 ? as_int(arguments[2]) : "-1"});
  if (function == "ARRAY_CONTAINS" || function == "ARRAY_POSITION")
    return plain(function,
                 {arguments[0], element_values(*call.arguments[0].type.element, std::span(arguments).subspan(1))[0]});
  if (function == "= ANY" && arguments.size() == 2)
    return fmt::format(
        "CASE WHEN CARDINALITY({1}) = 0 THEN FALSE WHEN {0} IS NULL THEN NULL WHEN ARRAY_CONTAINS({1}, {0}) THEN TRUE "
        "WHEN NOT ARRAY_CONTAINS({1}, {2}) THEN FALSE END",
        arguments[0], arguments[1], cast("NULL", call.arguments[0].type));
  static constexpr std::array same{"ARRAY_DISTINCT", "ARRAY_JOIN", "ARRAY_SORT", "CARDINALITY", "SPLIT"};
  if (function == "MAP_KEYS") return fmt::format("ARRAY_SORT({})", plain(function, arguments));
  return std::ranges::count(same, function) > 0 ? plain(function, arguments)
         : function == "ARRAY_TO_STRING"        ? plain("ARRAY_JOIN", arguments)
                                                : "";
}

}  // namespace weir::flink
