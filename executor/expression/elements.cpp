// Builds arrays and maps, and finds their elements, which can be rows.

#include "executor/expression/nested_functions.h"

namespace weir {
namespace {

std::optional<Overload> resolve_array(ArgumentTypes types) {
  const std::optional<SqlType> element = common_element_type(types);
  return element ? std::optional{uniform(types, *element, SqlType::array(*element))} : std::nullopt;
}

std::optional<Overload> resolve_map(ArgumentTypes types) {
  std::array<std::vector<SqlType>, 2> sides;
  for (size_t i = 0; i < types.size(); ++i) sides.at(i % 2).push_back(types[i]);
  const std::optional<SqlType> key = common_type(sides[0]);
  const std::optional<SqlType> value = common_element_type(sides[1]);
  if (types.size() % 2 != 0 || !key || key->is_nested() || !value) return std::nullopt;
  Overload overload{{}, SqlType::map(*key, *value)};
  for (size_t i = 0; i < types.size(); ++i) overload.parameters.push_back(i % 2 == 0 ? *key : *value);
  return overload;
}

std::optional<Overload> resolve_subscript(ArgumentTypes types) {
  const SqlType& collection = types[0];
  if (collection.is(TypeKind::array) && (types[1].is_integer() || types[1].is(TypeKind::null)))
    return Overload{{collection, {TypeKind::bigint}}, *collection.element};
  const auto key =
      collection.is(TypeKind::map) ? common_type(std::array{collection.key_type(), types[1]}) : std::nullopt;
  if (!key || key->is_nested()) return std::nullopt;
  return Overload{{SqlType::map(*key, collection.value_type()), *key}, collection.value_type()};
}

/// Moves to the element of that number. Returns false if there is none.
bool find_element(NestedCursor& in, const SqlType& array, int64_t number) {
  for (; number > 0 && in.has_next(); --number) {
    if (number == 1) return true;
    in.take_element(*array.element);
  }
  return false;
}

/// Moves to the value of that key.
bool find_value(NestedCursor& in, const SqlType& map, Text key) {
  while (in.has_next() && in.is_there()) {
    if (in.take_element(map.key_type()) == key) return true;
    in.take_element(map.value_type());
  }
  return false;
}

EvaluatorPtr make_subscript(const Expr& call, Arguments arguments) {
  const auto leaf = static_cast<size_t>(call.arguments.size() > 2 ? std::get<int64_t>(call.arguments[2].value) : 0);
  return make_kernel(call, std::move(arguments), [type = call.arguments[0].type, leaf](const Invocation& invocation) {
    const bool is_map = type.is(TypeKind::map);
    const SqlType& result = is_map ? type.value_type() : *type.element;
    const ColumnPtr values = invocation.argument(0);
    const ColumnPtr index = invocation.argument(1);
    std::vector<Column*> leaves(leaf_count(result));
    leaves[leaf] = &invocation.result;
    std::string key;
    for (const Row row : invocation.rows) {
      const bool is_known = !values->is_null(row) && !index->is_null(row);
      if (LeafCursor wanted({&index, 1}, row); is_map) append_element(key.erase(), wanted, type.key_type());
      NestedCursor in(values->values<Text>()[row]);
      const bool is_found =
          is_known && (is_map ? find_value(in, type, key) : find_element(in, type, index->values<int64_t>()[row]));
      is_found ? take_element(in, result, leaves, row) : invocation.result.set_null(row);
    }
  });
}

/// The array comes first, or with `IsValueFirst` second.
template <bool IsValueFirst, TypeKind Result>
std::optional<Overload> resolve_search(ArgumentTypes types) {
  const std::optional<SqlType> array = types.size() == 2 ? as_array(types[IsValueFirst ? 1 : 0]) : std::nullopt;
  if (!array) return std::nullopt;
  const std::array both{*array->element, types[IsValueFirst ? 0 : 1]};
  const std::optional<SqlType> element = both[0].is_numeric() ? comparison_type(both) : common_element_type(both);
  if (!element) return std::nullopt;
  Overload overload{{SqlType::array(*element), *element}, {Result}};
  if (IsValueFirst) std::ranges::reverse(overload.parameters);
  return overload;
}

/// Gives `search` the elements of the array and the value, all as the bytes of elements, which compare as their values
/// do.
template <class Search>
EvaluatorPtr make_search(const Expr& call, Arguments arguments, bool is_value_first, Search search) {
  const auto place = static_cast<ptrdiff_t>(is_value_first ? arguments.size() - 1 : 0);
  const SqlType& type = call.arguments.begin()[place].type;
  Arguments both;
  both.push_back(std::move(arguments.begin()[place]));
  arguments.erase(arguments.begin() + place);
  both.push_back(make_collection(Expr::call("", {}, type), std::move(arguments)));
  return map_rows<int64_t, Text, Text>(call, std::move(both),
                                       [type, search, elements = std::vector<Text>()](Text array, Text value) mutable {
                                         split_elements(array, type, elements);
                                         return search(elements, value.substr(0, value.size() - 1));
                                       });
}

bool is_null_element(Text element) { return element[0] == null_mark; }

EvaluatorPtr make_contains(const Expr& call, Arguments arguments) {
  return make_search(call, std::move(arguments), false,
                     [](std::span<const Text> elements, Text value) -> Checked<int64_t> {
                       return truth(std::ranges::find(elements, value) != elements.end());
                     });
}

EvaluatorPtr make_position(const Expr& call, Arguments arguments) {
  return make_search(call, std::move(arguments), false,
                     [](std::span<const Text> elements, Text value) -> Checked<int64_t> {
                       if (is_null_element(value)) return no_value;
                       const auto found = std::ranges::find(elements, value);
                       return found == elements.end() ? 0 : found - elements.begin() + 1;
                     });
}

/// `ALL` is false if one comparison is, and `ANY` is true if one is. Otherwise a NULL makes either unknown.
EvaluatorPtr make_quantified(const Expr& call, Arguments arguments) {
  const std::string sign = call.function.substr(0, call.function.find(' '));
  const std::array holds{sign.starts_with('<'), sign.ends_with('='), sign.find('>') != std::string::npos};
  return make_search(
      call, std::move(arguments), true,
      [holds, is_any = call.function.ends_with("ANY")](std::span<const Text> elements, Text value) -> Checked<int64_t> {
        bool is_unknown = false;
        for (const Text element : elements) {
          const bool has_null = is_null_element(value) || is_null_element(element);
          is_unknown = is_unknown || has_null;
          if (!has_null && holds.at(value < element ? 0 : value == element ? 1 : 2) == is_any) return truth(is_any);
        }
        return is_unknown ? no_value : Checked{truth(!is_any)};
      });
}

}  // namespace

EvaluatorPtr make_collection(const Expr& call, Arguments arguments) {
  return make_kernel(call, std::move(arguments), [type = call.type](const Invocation& invocation) {
    const std::vector<ColumnPtr> leaves = invocation.all_arguments();
    const bool is_map = type.is(TypeKind::map);
    const size_t count = leaves.size() / (leaf_count(*type.element) - (is_map ? 1 : 0));
    std::string bytes;
    for (const Row row : invocation.rows) {
      LeafCursor in(leaves, row);
      bytes.clear();
      for (size_t i = 0; i < count && bytes.size() <= most_text_bytes; ++i) {
        if (is_map) append_element(bytes += value_mark, in, type.key_type());
        append_element(bytes, in, is_map ? type.value_type() : *type.element);
      }
      const bool fits = bytes.size() <= most_text_bytes;
      is_map ? finish_map(bytes, 0, type) : void(bytes += end_mark);
      fits ? invocation.result.set<Text>(row, bytes) : invocation.result.set_null(row);
      if (!fits) invocation.errors.add(ValueError::overflow);
    }
  });
}

std::vector<Function> element_functions() {
  const std::string searched = "an ARRAY, and a value of its elements' kind";
  std::vector<Function> all{
      {{"ARRAY[]", "values of one kind", resolve_array}, make_collection},
      {{"MAP[]", "keys of one kind that is not nested, each with a value after it", resolve_map}, make_collection},
      {{"[]", "an ARRAY and a whole number, or a MAP and a key", resolve_subscript}, make_subscript},
      {{"ARRAY_CONTAINS", searched, resolve_search<false, TypeKind::boolean>,
        "ARRAY_CONTAINS(array, value): whether an element is that value, which can be NULL"},
       make_contains},
      {{"ARRAY_POSITION", searched, resolve_search<false, TypeKind::integer>,
        "ARRAY_POSITION(array, value): the number of the first element with that value, or 0"},
       make_position}};
  for (const std::string sign : {"=", "<>", "<", "<=", ">", ">="}) {
    for (const char* quantifier : {" ANY", " ALL"})
      all.push_back({{sign + quantifier, "a value, and an ARRAY of its kind", resolve_search<true, TypeKind::boolean>},
                     make_quantified});
  }
  std::ranges::transform(all, all.begin(), taking_rows);
  return all;
}

}  // namespace weir
