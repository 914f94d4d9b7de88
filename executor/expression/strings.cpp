#include "executor/expression/kernel.h"
#include "parser/value/text.h"

namespace weir {
namespace {

using Text = std::string_view;

template <size_t Most, TypeKind Result>
std::optional<Overload> resolve(ArgumentTypes types) {
  if (types.size() < 2 || types.size() > Most || !all_are(types, TypeKind::string)) return std::nullopt;
  return uniform(types, {TypeKind::string}, {Result});
}

Text first_character(Text text) {
  size_t size = 1;
  while (size < text.size() && is_utf8_continuation(text[size])) ++size;
  return text.substr(0, size);
}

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

EvaluatorPtr make_like(const Expr& call, Arguments arguments) {
  if (arguments.size() == 2) arguments.push_back(compile(Expr::constant(std::string(), {TypeKind::string})));
  return map_rows<int64_t, Text, Text, Text>(call, std::move(arguments), [](Text text, Text pattern, Text escape) {
    return truth(is_like(text, pattern, escape));
  });
}

EvaluatorPtr make_concatenation(const Expr& call, Arguments arguments) {
  return map_rows<Text, Text, Text>(
      call, std::move(arguments),
      [buffer = std::string()](Text a, Text b) mutable -> Text { return buffer.assign(a).append(b); });
}

}  // namespace

std::vector<Function> string_functions() {
  return {
      {{"LIKE", "STRING values", resolve<3, TypeKind::boolean>}, make_like},
      {{"||", "STRING values; use CAST to convert one", resolve<2, TypeKind::string>}, make_concatenation},
  };
}

}  // namespace weir
