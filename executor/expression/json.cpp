#include <simdjson.h>

#include "executor/expression/simple_function.h"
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

/// It is valid until this thread's next call.
std::optional<simdjson::dom::element> element_at(Text json, Text path) {
  thread_local simdjson::dom::parser parser;
  const std::optional<std::string> pointer = pointer_for(path);
  simdjson::dom::element found;
  const bool is_there =
      pointer && parser.parse(json.data(), json.size()).at_pointer(*pointer).get(found) == simdjson::SUCCESS;
  return is_there ? std::optional{found} : std::nullopt;
}

Checked<bool> exists(Scratch& /*scratch*/, Text json, Text path) { return element_at(json, path).has_value(); }

Checked<Text> value(Scratch& scratch, Text json, Text path) {
  const auto found = element_at(json, path);
  if (!found || found->is_null() || found->is_array() || found->is_object()) return no_value;
  if (found->is_string()) return Text(found->get_string().value_unsafe());
  scratch.text.clear();
  if (found->type() != simdjson::dom::element_type::DOUBLE) return Text(scratch.text = simdjson::minify(*found));
  append_text(scratch.text, found->get_double().value_unsafe(), {TypeKind::double_precision}, {});
  return Text(scratch.text);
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
  const auto found = element_at(json, path);
  return found && (found->is_array() || found->is_object()) ? Checked<Text>(scratch.text = simdjson::minify(*found))
                                                            : no_value;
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
  for (Function& function : all) function.signature.check = check_path;
  return all;
}

}  // namespace weir
