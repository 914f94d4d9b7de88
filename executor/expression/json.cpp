#include <simdjson.h>

#include "executor/expression/simple_function.h"
#include "executor/expression/surrogates.h"
#include "parser/value/text.h"

namespace weir {
namespace {

/// `/a/0/b c` for `$.a[0]['b c']`. Nothing if the path has anything else.
std::optional<std::string> pointer_for(Text path) {
  for (const Text mode : {"lax ", "strict "})
    path.remove_prefix(same_name(path.substr(0, mode.size()), mode) ? mode.size() : 0);
  if (!path.starts_with('$')) return std::nullopt;
  std::string pointer;
  for (path.remove_prefix(1); !path.empty();) {
    if (path.starts_with(".[")) path.remove_prefix(1);
    const bool is_quoted = path.starts_with("['") || path.starts_with("[\"") || path.starts_with(".\"");
    const std::string closing = (is_quoted ? std::string(1, path[1]) : "") + (path[0] == '[' ? "]" : "");
    const Text rest = path.substr(is_quoted ? 2 : 1);
    const Text key = rest.substr(0, closing.empty() ? rest.find_first_of(".[") : rest.find(closing));
    const bool is_plain = path[0] == '[' ? std::ranges::all_of(key, is_digit) : path[0] == '.' && key != "*";
    if (!rest.substr(key.size()).starts_with(closing) || (!is_quoted && (key.empty() || !is_plain)))
      return std::nullopt;
    pointer += '/';
    for (const char c : key) pointer += c == '~' ? "~0" : c == '/' ? "~1" : std::string(1, c);
    path = rest.substr(key.size() + closing.size());
  }
  return pointer;
}

/// What stands at a path. It is valid until this thread's next search.
struct JsonFinding {
  bool is_string = false;
  /// A string's characters, and else the value as it is written.
  Text text;

  bool is_container() const { return !is_string && (text[0] == '[' || text[0] == '{'); }
};

/// Only simdjson's On-Demand parser knows a value's own text, and only its other parser checks a whole document.
std::optional<JsonFinding> find_at(Text json, Text path) try {
  thread_local simdjson::dom::parser checker;
  thread_local simdjson::ondemand::parser reader;
  thread_local std::string padded;
  const std::optional<std::string> pointer = pointer_for(path);
  if (!pointer) return std::nullopt;
  // On-Demand cannot point into a document that is a bare value, so that gets brackets.
  const std::optional<std::string> mended = with_whole_surrogates(json);
  padded.assign("[").append(mended ? *mended : json).append("]").append(simdjson::SIMDJSON_PADDING, ' ');
  simdjson::dom::element found;
  const simdjson::error_code error =
      checker.parse(padded.data() + 1, json.size(), false).at_pointer(*pointer).get(found);
  // A number that is too large for the checker is still JSON.
  if (error != simdjson::SUCCESS && error != simdjson::NUMBER_ERROR) return std::nullopt;
  if (error == simdjson::SUCCESS && found.is_string()) return JsonFinding{true, found.get_string().value()};

  simdjson::ondemand::document document = reader.iterate(padded.data(), json.size() + 2, padded.size());
  simdjson::ondemand::value value;
  if (document.at_pointer("/0" + *pointer).get(value) != simdjson::SUCCESS) return std::nullopt;
  if (value.type() == simdjson::ondemand::json_type::string) return JsonFinding{true, value.get_string().value()};
  const JsonFinding finding{false, trimmed(simdjson::to_json_string(value).value())};
  const bool is_valid = error == simdjson::SUCCESS || finding.is_container() || finding.text == "true" ||
                        finding.text == "false" || finding.text == "null" ||
                        parse_decimal(finding.text, 1, 0).status != ParsedDecimal::Status::invalid;
  return is_valid ? std::optional{finding} : std::nullopt;
} catch (const simdjson::simdjson_error&) {
  return std::nullopt;
}

Checked<bool> exists(Scratch& /*scratch*/, Text json, Text path) { return find_at(json, path).has_value(); }

Checked<Text> value(Scratch& /*scratch*/, Text json, Text path) {
  const std::optional<JsonFinding> found = find_at(json, path);
  return found && (found->is_string || (!found->is_container() && found->text != "null")) ? Checked{found->text}
                                                                                          : no_value;
}

/// The default can be NULL, and counts only where nothing is found.
EvaluatorPtr make_value_or(const Expr& call, Arguments arguments) {
  return make_kernel(call, std::move(arguments), [](const Invocation& invocation) {
    const std::vector<ColumnPtr> columns = invocation.all_arguments();
    const auto text = [&columns](size_t argument, Row row) {
      return columns[argument]->is_null(row) ? no_value : Checked{columns[argument]->values<Text>()[row]};
    };
    Scratch scratch;
    for (const Row row : invocation.rows) {
      Checked<Text> found = no_value;
      if (!columns[0]->is_null(row) && !columns[1]->is_null(row)) {
        found = value(scratch, text(0, row).value, text(1, row).value);
        if (found.error != ValueError::none) found = text(2, row);
      }
      found.error == ValueError::none ? invocation.result.set<Text>(row, found.value) : invocation.result.set_null(row);
    }
  });
}

Checked<Text> query(Scratch& scratch, Text json, Text path) {
  const std::optional<JsonFinding> found = find_at(json, path);
  if (!found || !found->is_container()) return no_value;
  scratch.text.resize(found->text.size() + simdjson::SIMDJSON_PADDING);
  size_t size = 0;
  if (simdjson::minify(found->text.data(), found->text.size(), scratch.text.data(), size) != simdjson::SUCCESS)
    return no_value;
  return Text(scratch.text).substr(0, size);
}

void check_path(Expr& call) {
  if (const std::string* path = constant_text(call, 1); path != nullptr && !pointer_for(*path))
    throw unsupported("the JSON path " + shown(*path), call.arguments[1].span,
                      "write keys and indexes, as in $.items[0]['unit price']");
}

}  // namespace

std::vector<Function> json_functions() {
  Function with_default{fixed_signature("JSON_VALUE WITH DEFAULT", std::vector(3, TypeKind::string), TypeKind::string),
                        make_value_or};
  with_default.signature.about.clear();
  std::vector<Function> all{
      simple(
          "JSON_VALUE(json, path [RETURNING type] [DEFAULT x ON ERROR]): the string, number or boolean at a path such "
          "as '$.items[0].name', or else x or NULL. After a path that starts with lax, write ON EMPTY",
          value),
      std::move(with_default), simple("JSON_QUERY(json, path): the object or array there, or NULL", query),
      simple("JSON_EXISTS(json, path): whether anything is there", exists)};
  for (Function& function : all) {
    Signature& signature = function.signature;
    signature.check = check_path;
    signature.takes_rows = true;
    signature.resolve = [of_text = std::move(signature.resolve)](ArgumentTypes types) {
      std::vector<SqlType> as_text(types.begin(), types.end());
      if (!types.empty() && types[0].is_nested()) as_text[0] = {TypeKind::string};
      return of_text(as_text);
    };
  }
  return all;
}

}  // namespace weir
