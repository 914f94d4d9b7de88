#include "server/json_parameters.h"

#include "executor/expression/json_values.h"
#include "parser/value/text.h"

namespace weir {
namespace {

ast::Parameter parameter_for(std::string_view json) {
  std::string buffer;
  if (json == "null") return {};
  if (json == "true" || json == "false") return ast::Parameter::of(std::string(json), SqlType{TypeKind::boolean});
  if (json.starts_with('"')) return ast::Parameter::of(std::string(unquoted_json(json, buffer)));
  if (json.starts_with('[') || json.starts_with('{')) return ast::Parameter::of(std::string(json));
  const bool is_exact =
      json.find_first_not_of("-.0123456789") == std::string_view::npos && json.size() <= max_decimal_precision;
  const ParsedDecimal whole = parse_decimal(json, max_decimal_precision, 0);
  const bool is_bigint =
      is_exact && json.find('.') == std::string_view::npos && whole.value >= INT64_MIN && whole.value <= INT64_MAX;
  return ast::Parameter::of(std::string(json), SqlType{is_bigint  ? TypeKind::bigint
                                                       : is_exact ? TypeKind::decimal
                                                                  : TypeKind::double_precision});
}

std::string valid_json(std::string_view text, std::string_view what) {
  std::string json;
  if (!is_valid_utf8(text) || !append_canonical_json(json, text))
    throw UserError(ErrorCode::invalid, fmt::format("{} is not valid JSON", what));
  return json;
}

}  // namespace

std::vector<ast::Parameter> parameters_in(std::string_view json) {
  const std::string array = valid_json(json, R"("params")");
  if (!array.starts_with('[')) throw UserError(ErrorCode::invalid, R"("params" must be an array)");
  std::vector<ast::Parameter> parameters;
  JsonSplitter splitter;
  const std::vector<JsonPart>& values = splitter.split(array);
  if (values.size() > UINT16_MAX)
    throw UserError(ErrorCode::limit, R"("params" can have at most 65535 values; pass a long list as one array)");
  std::ranges::transform(values, std::back_inserter(parameters), parameter_for, &JsonPart::value);
  return parameters;
}

Script script_in(std::string body) {
  if (!trimmed(body).starts_with('{')) return {std::move(body)};
  const std::string object = valid_json(body, "a body that starts with {");
  std::optional<std::string> sql;
  std::vector<ast::Parameter> parameters;
  std::string buffer;
  JsonSplitter splitter;
  for (const auto& [key, value] : splitter.split(object)) {
    if (key == R"("sql")" && value.starts_with('"')) {
      sql = unquoted_json(value, buffer);
    } else if (key == R"("params")") {
      if (value != "null") parameters = parameters_in(value);
    } else if (key != R"("sql")") {
      throw UserError(ErrorCode::invalid, fmt::format(R"(the body takes "sql" and "params", but not {})",
                                                      shown(unquoted_json(key, buffer))));
    }
  }
  if (!sql) throw UserError(ErrorCode::invalid, R"(the body needs a string under "sql")");
  return {.sql = std::move(*sql), .parameters = std::move(parameters)};
}

}  // namespace weir
