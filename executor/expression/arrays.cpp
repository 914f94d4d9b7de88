#include <unordered_set>

#include "executor/expression/characters.h"
#include "executor/expression/nested_functions.h"

namespace weir {
namespace {

using ElementList = std::vector<Text>;

/// An array, and then up to all of `others`, of which the first `Needed` must be there. It gives the array's type.
template <size_t Needed, TypeKind... Others>
std::optional<Overload> resolve_array_and(ArgumentTypes types) {
  const std::optional<SqlType> array = types.size() > Needed ? as_array(types[0]) : std::nullopt;
  if (!array) return std::nullopt;
  std::optional<Overload> overload =
      fixed_signature("", {Others...}, TypeKind::null, sizeof...(Others) - Needed).resolve(types.subspan(1));
  if (!overload) return std::nullopt;
  overload->parameters.insert(overload->parameters.begin(), overload->result = *array);
  return overload;
}

/// Runs `edit` on the elements of the first argument, with the other arguments after them.
template <class... In, class Edit>
EvaluatorPtr make_edit(const Expr& call, Arguments arguments, Edit edit) {
  return map_rows<Text, Text, In...>(call, std::move(arguments),
                                     [type = call.type, edit, elements = ElementList(), bytes = std::string()](
                                         Text array, In... values) mutable -> Text {
                                       split_elements(array, type, elements);
                                       edit(elements, values...);
                                       bytes.clear();
                                       for (const Text element : elements) bytes += element;
                                       return bytes += end_mark;
                                     });
}

EvaluatorPtr make_distinct_elements(const Expr& call, Arguments arguments) {
  return make_edit(call, std::move(arguments), [](ElementList& elements) {
    std::unordered_set<Text> seen;
    std::erase_if(elements, [&seen](Text element) { return !seen.insert(element).second; });
  });
}

EvaluatorPtr make_slice(const Expr& call, Arguments arguments) {
  if (arguments.size() == 2) arguments.push_back(compile(bigint_constant(-1)));
  // As in Flink, ARRAY_SLICE takes 0 for 1.
  return make_edit<int64_t, int64_t>(
      call, std::move(arguments),
      [zero = int64_t{call.function == "[:]" ? 0 : 1}](ElementList& elements, int64_t first, int64_t last) {
        const int64_t size = std::ssize(elements);
        const auto number = [&](int64_t given) { return given < 0 ? given + size + 1 : std::max(given, zero); };
        elements.resize(static_cast<size_t>(std::clamp<int64_t>(number(last), 0, size)));
        elements.erase(elements.begin(),
                       elements.begin() + std::clamp<int64_t>(number(first), 1, std::ssize(elements) + 1) - 1);
      });
}

EvaluatorPtr make_sort(const Expr& call, Arguments arguments) {
  const bool places_nulls = arguments.size() == 3;
  while (arguments.size() < 3) arguments.push_back(compile(boolean_constant(true)));
  return make_edit<int64_t, int64_t>(
      call, std::move(arguments), [places_nulls](ElementList& elements, int64_t ascends, int64_t nulls_first) {
        std::ranges::sort(elements);
        if (ascends == 0) std::ranges::reverse(elements);
        const bool are_first = (places_nulls ? nulls_first : ascends) != 0;
        std::ranges::stable_partition(elements,
                                      [are_first](Text element) { return (element[0] == null_mark) == are_first; });
      });
}

std::optional<Overload> resolve_cardinality(ArgumentTypes types) {
  const auto type = types.size() != 1            ? std::nullopt
                    : types[0].is(TypeKind::map) ? std::optional{types[0]}
                                                 : as_array(types[0]);
  return type ? std::optional{Overload{{*type}, {TypeKind::integer}}} : std::nullopt;
}

/// The numbers from 1 to its argument.
EvaluatorPtr make_places(const Expr& call, Arguments arguments) {
  return map_rows<Text, int64_t>(call, std::move(arguments), [bytes = std::string()](int64_t count) mutable {
    bytes.clear();
    for (int64_t place = 1; place <= count && bytes.size() <= most_text_bytes; ++place)
      append_element(bytes, place, {TypeKind::bigint});
    return unless_too_long(bytes += end_mark);
  });
}

EvaluatorPtr make_parse_ident(const Expr& call, Arguments arguments) {
  return map_rows<Text, Text>(call, std::move(arguments), [bytes = std::string()](Text text) mutable -> Checked<Text> {
    bytes.clear();
    std::string part;
    bool is_quoted = false;
    for (size_t i = 0; i <= text.size(); ++i) {
      if (i == text.size() || (text[i] == '.' && !is_quoted)) {
        if (part.empty() || is_quoted) return ValueError::failed_cast;
        append_element<Text>(bytes, std::exchange(part, {}), {TypeKind::string});
      } else if (text[i] == '"' && !(is_quoted && text.substr(i + 1).starts_with('"'))) {
        is_quoted = !is_quoted;
      } else if (is_quoted || !is_space(text[i])) {
        part += is_quoted ? text[text[i] == '"' ? ++i : i] : to_lower(text[i]);
      }
    }
    return unless_too_long(bytes += end_mark);
  });
}

template <TypeKind Kind>
std::optional<Overload> resolve_one_to_array(ArgumentTypes types) {
  const bool fits = types.size() == 1 && (all_are(types, Kind) || (Kind == TypeKind::bigint && types[0].is_integer()));
  return fits ? std::optional{uniform(types, {Kind}, SqlType::array({Kind}))} : std::nullopt;
}

EvaluatorPtr make_cardinality(const Expr& call, Arguments arguments) {
  return map_rows<int64_t, Text>(call, std::move(arguments),
                                 [type = call.arguments[0].type, elements = ElementList()](Text array) mutable {
                                   split_elements(array, type, elements);
                                   return int64_t{std::ssize(elements)};
                                 });
}

std::optional<Overload> resolve_join(ArgumentTypes types) {
  std::optional<Overload> overload = resolve_array_and<1, TypeKind::string, TypeKind::string>(types);
  if (overload) overload->parameters[0] = SqlType::array(overload->result = {TypeKind::string});
  return overload;
}

EvaluatorPtr make_array_join(const Expr& call, Arguments arguments) {
  const bool shows_nulls = arguments.size() == 3;
  if (!shows_nulls) arguments.push_back(compile(Expr::constant(std::string(), call.type)));
  return map_rows<Text, Text, Text, Text>(
      call, std::move(arguments),
      [shows_nulls, type = call.type, text = std::string()](Text array, Text separator, Text stand_in) mutable {
        text.clear();
        Text before;
        for (NestedCursor in(array); text.size() <= most_text_bytes && in.has_next();) {
          const bool is_there = in.is_there();
          if (is_there || shows_nulls)
            text.append(std::exchange(before, separator)).append(is_there ? in.take<Text>(type) : stand_in);
        }
        return unless_too_long(text);
      });
}

std::optional<Overload> resolve_split(ArgumentTypes types) {
  if (types.size() != 2 || !all_are(types, TypeKind::string)) return std::nullopt;
  return uniform(types, {TypeKind::string}, SqlType::array({TypeKind::string}));
}

EvaluatorPtr make_split(const Expr& call, Arguments arguments) {
  return map_rows<Text, Text, Text>(
      call, std::move(arguments),
      [type = *call.type.element, bytes = std::string()](Text text, Text separator) mutable {
        bytes.clear();
        for (bool has_more = !text.empty(); has_more;) {
          const size_t size =
              separator.empty() ? bytes_of_characters(text, 1) : std::min(text.find(separator), text.size());
          append_element(bytes, text.substr(0, size), type);
          has_more = size < text.size();
          text.remove_prefix(has_more ? size + separator.size() : 0);
        }
        return unless_too_long(bytes += end_mark);
      });
}

}  // namespace

EvaluatorPtr make_array_concatenation(const Expr& call, Arguments arguments) {
  return map_rows<Text, Text, Text>(call, std::move(arguments), [bytes = std::string()](Text a, Text b) mutable {
    return unless_too_long(bytes.assign(a.substr(0, a.size() - 1)).append(b));
  });
}

std::vector<Function> array_functions() {
  using enum TypeKind;
  const Function cardinality{
      {"CARDINALITY", "an ARRAY or a MAP", resolve_cardinality, "CARDINALITY(array or map): how many elements it has"},
      make_cardinality};
  const Function join{
      {"ARRAY_JOIN", "an ARRAY, a separator, and perhaps a STRING for NULL", resolve_join,
       "ARRAY_JOIN(array, separator [, for_null]): the elements as one string, by default without those that are NULL"},
      make_array_join};
  const Function split{{"SPLIT", "two STRING values", resolve_split,
                        "SPLIT(text, separator): an array of the parts, or with an empty separator of the characters"},
                       make_split};
  std::vector<Function> all{
      cardinality,
      join,
      also_called("ARRAY_TO_STRING", join),
      split,
      {{"ARRAY OF PLACES", "a whole number", resolve_one_to_array<bigint>}, make_places},
      {{"PARSE_IDENT", "a STRING", resolve_one_to_array<string>,
        "PARSE_IDENT(text): the parts of a name that has dots, without their quotes"},
       make_parse_ident},
      {{"ARRAY_DISTINCT", "an ARRAY", resolve_array_and<0>, "ARRAY_DISTINCT(array): the first element of each value"},
       make_distinct_elements},
      {{"[:]", "an ARRAY and whole numbers", resolve_array_and<2, bigint, bigint>}, make_slice},
      {{"ARRAY_SLICE", "an ARRAY, and one or two whole numbers", resolve_array_and<1, bigint, bigint>,
        "ARRAY_SLICE(array, first [, last]): those elements; a negative number counts from the end. Also "
        "array[first:last]"},
       make_slice},
      {{"ARRAY_SORT", "an ARRAY, and up to two BOOLEAN values", resolve_array_and<0, boolean, boolean>,
        "ARRAY_SORT(array [, ascending [, nulls_first]]): the elements in order; by default NULL is the lowest"},
       make_sort}};
  std::ranges::transform(all, all.begin(), newer);
  return all;
}

}  // namespace weir
