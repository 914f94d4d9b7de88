// `LIKE`, and joining strings.

#include "executor/expression/characters.h"
#include "executor/expression/nested_functions.h"
#include "executor/expression/simple_function.h"
#include "parser/value/text.h"

namespace weir {
namespace {

template <size_t Most, TypeKind Result>
std::optional<Overload> resolve_strings(ArgumentTypes types) {
  if (types.size() < 2 || types.size() > Most || !all_are(types, TypeKind::string)) return std::nullopt;
  return uniform(types, {TypeKind::string}, {Result});
}

Text first_character(Text text) { return text.substr(0, bytes_of_characters(text, 1)); }

/// On a mismatch only the latest `%` takes one more character, which bounds the time by the product of the sizes.
bool is_like(Text text, Text pattern, Text escape) {
  std::optional<std::pair<Text, Text>> retry;
  while (!text.empty() || !pattern.empty()) {
    const bool escaped = !escape.empty() && pattern.size() > escape.size() && pattern.starts_with(escape);
    if (escaped) pattern.remove_prefix(escape.size());
    const Text wanted = first_character(pattern);
    pattern.remove_prefix(wanted.size());
    if (!escaped && wanted == "%") {
      if (pattern.empty()) return true;
      retry = {text, pattern};
    } else if (!text.empty() && !wanted.empty() && ((!escaped && wanted == "_") || text.starts_with(wanted))) {
      text.remove_prefix(first_character(text).size());
    } else if (retry && !retry->first.empty()) {
      retry->first.remove_prefix(first_character(retry->first).size());
      std::tie(text, pattern) = *retry;
    } else {
      return false;
    }
  }
  return true;
}

/// An escape character counts only in its own letter case, so one that may be a letter is replaced by a backslash
/// first.
bool is_like_in_any_case(Text text, Text pattern, Text escape, std::array<std::string, 3>& buffers) {
  if (std::ranges::any_of(escape, [](char c) { return is_letter(c) || static_cast<unsigned char>(c) >= 0x80; })) {
    std::string& respelt = buffers[2].erase();
    while (!pattern.empty()) {
      const bool escaped = pattern.size() > escape.size() && pattern.starts_with(escape);
      if (escaped) pattern.remove_prefix(escape.size());
      const Text character = first_character(pattern);
      respelt.append(escaped || character == "\\" ? "\\" : "").append(character);
      pattern.remove_prefix(character.size());
    }
    pattern = respelt;
    escape = "\\";
  }
  return is_like(in_lower_case(text, buffers[0]), in_lower_case(pattern, buffers[1]), escape);
}

EvaluatorPtr make_like(const Expr& call, Arguments arguments) {
  if (arguments.size() == 2) arguments.push_back(compile(Expr::constant(std::string(), {TypeKind::string})));
  return map_rows<int64_t, Text, Text, Text>(
      call, std::move(arguments),
      [ignores_case = call.function == "ILIKE", buffers = std::array<std::string, 3>()](Text text, Text pattern,
                                                                                        Text escape) mutable {
        return truth(ignores_case ? is_like_in_any_case(text, pattern, escape, buffers)
                                  : is_like(text, pattern, escape));
      });
}

EvaluatorPtr make_concatenation(const Expr& call, Arguments arguments) {
  if (call.type.is(TypeKind::array)) return make_array_concatenation(call, std::move(arguments));
  return map_rows<Text, Text, Text>(call, std::move(arguments),
                                    [buffer = std::string()](Text a, Text b) mutable -> Checked<Text> {
                                      if (a.size() + b.size() > most_text_bytes) return ValueError::overflow;
                                      return Text(buffer.assign(a).append(b));
                                    });
}

std::optional<Overload> resolve_pieces(ArgumentTypes types) {
  return types.empty() ? std::nullopt : std::optional{uniform(types, {TypeKind::string}, {TypeKind::string})};
}

std::optional<Overload> resolve_concatenation(ArgumentTypes types) {
  const auto is_array = [](const SqlType& type) { return type.is_collection(); };
  if (types.size() != 2 || (types[0].is(TypeKind::json) && types[1].is(TypeKind::json))) return std::nullopt;
  if (std::ranges::none_of(types, is_array)) return resolve_pieces(types);
  const std::optional<SqlType> common = common_type(types);
  return common && common->is(TypeKind::array) ? std::optional{uniform(types, *common, *common)} : std::nullopt;
}

template <bool HasSeparator>
EvaluatorPtr make_joining(const Expr& call, Arguments arguments) {
  return make_kernel(call, std::move(arguments), [](const Invocation& invocation) {
    const std::vector<ColumnPtr> pieces = invocation.all_arguments();
    std::string text;
    for (const Row row : invocation.rows) {
      text.clear();
      bool is_null = pieces[0]->is_null(row);
      Text separator;
      for (const ColumnPtr& piece : std::span(pieces).subspan(HasSeparator ? 1 : 0)) {
        is_null = is_null || (!HasSeparator && piece->is_null(row));
        if (is_null || piece->is_null(row)) continue;
        text.append(separator).append(piece->values<Text>()[row]);
        is_null = text.size() > most_text_bytes;
        if (is_null) invocation.errors.add(ValueError::overflow);
        if (HasSeparator) separator = pieces[0]->values<Text>()[row];
      }
      is_null ? invocation.result.set_null(row) : invocation.result.set<Text>(row, text);
    }
  });
}

}  // namespace

std::vector<Function> string_functions() {
  return {
      {{"LIKE", "STRING values", resolve_strings<3, TypeKind::boolean>}, make_like},
      {{"ILIKE", "STRING values", resolve_strings<3, TypeKind::boolean>}, make_like},
      {{"CONCAT", "values", resolve_pieces, "CONCAT(value, …): all as one string, or NULL if any is"},
       make_joining<false>},
      {{"CONCAT_WS", "a separator and values", resolve_pieces,
        "CONCAT_WS(separator, value, …): those that are not NULL, with the separator between them"},
       make_joining<true>},
      {{"||", "two values that are not nested, or two arrays", resolve_concatenation}, make_concatenation},
  };
}

}  // namespace weir
