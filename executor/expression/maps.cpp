#include <re2/re2.h>

#include "executor/expression/nested_functions.h"
#include "parser/value/text.h"

namespace weir {
namespace {

/// `Side` is 0 for the keys, and 1 for the values.
template <size_t Side>
std::optional<Overload> resolve_side(ArgumentTypes types) {
  if (types.size() != 1 || !types[0].is(TypeKind::map)) return std::nullopt;
  return Overload{{types[0]}, SqlType::array(types[0].element->fields[Side].type)};
}

template <size_t Side>
EvaluatorPtr make_side(const Expr& call, Arguments arguments) {
  return map_rows<Text, Text>(
      call, std::move(arguments), [type = call.arguments[0].type, bytes = std::string()](Text map) mutable -> Text {
        bytes.clear();
        for (NestedCursor in(map); in.has_next() && in.is_there();) {
          const std::array sides{in.take_element(type.key_type()), in.take_element(type.value_type())};
          bytes += sides[Side];
        }
        return bytes += end_mark;
      });
}

std::optional<Overload> resolve_text_to_map(ArgumentTypes types) {
  if (types.empty() || types.size() > 3 || !all_are(types, TypeKind::string)) return std::nullopt;
  return uniform(types, {TypeKind::string}, SqlType::map({TypeKind::string}, {TypeKind::string}));
}

/// One character stands for itself, and anything longer is a regular expression, as in Flink.
std::shared_ptr<const RE2> separator_of(const Expr& call, size_t index, const std::string& usual) {
  const std::string* given = index < call.arguments.size() ? constant_text(call, index) : &usual;
  auto pattern = std::make_shared<const RE2>(given == nullptr     ? ""
                                             : given->size() == 1 ? RE2::QuoteMeta(*given)
                                                                  : *given,
                                             RE2::Quiet);
  if (!pattern->ok() || RE2::FullMatch("", *pattern))
    throw UserError(ErrorCode::invalid,
                    "this separator must be a constant: one character, or a regular expression that matches some text",
                    call.arguments.at(index).span);
  return pattern;
}

/// Takes what stands before the first separator off `text`, with the separator. If there is none, nothing is left.
Text take_until(std::optional<Text>& text, const RE2& separator) {
  const Text all = *std::exchange(text, std::nullopt);
  re2::StringPiece found;
  if (!separator.Match({all.data(), all.size()}, 0, all.size(), RE2::UNANCHORED, &found, 1) || found.empty())
    return all;
  text.emplace(found.end(), all.end());
  return {all.begin(), found.begin()};
}

EvaluatorPtr make_text_to_map(const Expr& call, Arguments arguments) {
  return map_rows<Text, Text>(call, std::move(arguments),
                              [type = call.type, between = separator_of(call, 1, ","),
                               within = separator_of(call, 2, "="), bytes = std::string()](Text text) mutable {
                                bytes.clear();
                                for (std::optional rest = text; rest && !rest->empty();) {
                                  std::optional entry = take_until(rest, *between);
                                  append_element(bytes += value_mark, take_until(entry, *within), type.key_type());
                                  entry ? append_element(bytes, *entry, type.value_type()) : void(bytes += null_mark);
                                }
                                finish_map(bytes, 0, type);
                                return unless_too_long(bytes);
                              });
}

void check_separators(Expr& call) {
  for (size_t index = 1; index < call.arguments.size(); ++index) separator_of(call, index, "");
}

}  // namespace

std::vector<Function> map_functions() {
  return {newer({{"MAP_KEYS", "a MAP", resolve_side<0>, "MAP_KEYS(map): an array of its keys, in their order"},
                 make_side<0>}),
          newer({{"MAP_VALUES", "a MAP", resolve_side<1>,
                  "MAP_VALUES(map): an array of its values, in the order of their keys"},
                 make_side<1>}),
          newer({{"STR_TO_MAP", "a STRING, and up to two separators", resolve_text_to_map,
                  "STR_TO_MAP(text [, between [, within]]): a map from text such as 'a=1,b=2'. A separator of several "
                  "characters is a regular expression",
                  check_separators},
                 make_text_to_map})};
}

}  // namespace weir
