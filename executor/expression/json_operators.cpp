// Takes values of the type JSON apart, and builds them.

#include "executor/expression/array_text.h"
#include "executor/expression/json_values.h"
#include "executor/expression/nested_functions.h"
#include "parser/value/json_printer.h"
#include "parser/value/text.h"

namespace weir {
namespace {

/// Finds the part of a JSON value that a key or a number names.
struct PartFinder {
  Checked<Text> operator()(Text json, Text key) {
    Checked<Text> found = no_value;
    for (const JsonPart& part : splitter.split(json.starts_with('{') ? json : "")) {
      const Text own = unquoted_json(part.key, buffer);
      if (own == key) return given(part.value);
      if (is_field && same_name(own, key)) found = part.value;
    }
    return found.error == ValueError::none ? given(found.value) : found;
  }

  Checked<Text> operator()(Text json, int64_t index) {
    const std::vector<JsonPart>& parts = splitter.split(json.starts_with('[') ? json : "");
    if (index < 0) index += std::ssize(parts);
    return index >= 0 && index < std::ssize(parts) ? given(parts[static_cast<size_t>(index)].value) : no_value;
  }

  Checked<Text> given(Text value) {
    if (value == "null" && (gives_text || is_field)) return no_value;
    return gives_text && value.starts_with('"') ? unquoted_json(value, buffer) : value;
  }

  bool gives_text = false;
  /// As for a field of a `ROW`: a key can differ in letter case, and `null` is NULL.
  bool is_field = false;
  JsonSplitter splitter{};
  std::string buffer{};
};

template <TypeKind Result>
std::optional<Overload> resolve_arrow(ArgumentTypes types) {
  if (types.size() != 2) return std::nullopt;
  const bool is_json = types[0].is_nested() || all_are(types.first(1), TypeKind::string);
  if (!is_json || !(types[1].is_integer() || all_are(types.subspan(1), TypeKind::string))) return std::nullopt;
  return Overload{{{TypeKind::json}, {types[1].is_integer() ? TypeKind::bigint : TypeKind::string}}, {Result}};
}

void check_is_no_path(Expr& call) {
  if (const std::string* key = constant_text(call, 1);
      key != nullptr && (key->starts_with("$.") || key->starts_with("$[")))
    throw UserError(ErrorCode::invalid, call.function + " takes one key, and not a path", call.arguments[1].span,
                    "JSON_VALUE and JSON_QUERY take a path");
}

EvaluatorPtr make_arrow(const Expr& call, Arguments arguments) {
  const PartFinder finder{call.function == "->>", call.function == "JSON FIELD"};
  return call.arguments[1].type.is_integer() ? map_rows<Text, Text, int64_t>(call, std::move(arguments), finder)
                                             : map_rows<Text, Text, Text>(call, std::move(arguments), finder);
}

EvaluatorPtr make_json_text(const Expr& call, Arguments arguments) {
  return map_rows<Text, Text>(call, std::move(arguments),
                              [finder = PartFinder{true}](Text json) mutable { return finder.given(json); });
}

EvaluatorPtr make_json_brackets(const Expr& call, Arguments arguments) {
  return map_rows<Text, Text>(call, std::move(arguments),
                              [buffer = std::string()](Text text) mutable { return with_json_brackets(text, buffer); });
}

/// The first leaf of a `ROW` that is cast from `JSON`.
EvaluatorPtr make_json_as_row(const Expr& call, Arguments arguments) {
  const auto is_object = [](Text json) {
    return json.starts_with('{') ? Checked{truth(true)} : json == "null" ? no_value : ValueError::failed_cast;
  };
  return map_rows<int64_t, Text>(call, std::move(arguments), is_object, !call.function.starts_with("TRY"));
}

/// The keys of an object are strings, and rows have become `JSON`. Other values stay as they are.
template <bool IsObject>
std::optional<Overload> resolve_building(ArgumentTypes types) {
  if (IsObject && types.size() % 2 != 0) return std::nullopt;
  Overload overload{{types.begin(), types.end()}, {TypeKind::json}};
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i].is(TypeKind::row)) overload.parameters[i] = overload.result;
    if (IsObject && i % 2 == 0) overload.parameters[i] = {TypeKind::string};
  }
  return overload;
}

struct JsonBuilder {
  void operator()(const Invocation& invocation) const {
    const std::vector<ColumnPtr> columns = invocation.all_arguments();
    std::string text;
    std::string json;
    for (const Row row : invocation.rows) {
      const bool is_made = append_row(text.erase(), columns, row) && append_canonical_json(json.erase(), text);
      is_made ? invocation.result.set<Text>(row, json) : invocation.result.set_null(row);
      if (!is_made && !(brackets.empty() && columns[0]->is_null(row)))
        invocation.errors.add(text.size() > most_text_bytes ? ValueError::overflow : ValueError::failed_cast);
    }
  }

  /// Returns false if a key is NULL, or the text is too long.
  bool append_row(std::string& text, std::span<const ColumnPtr> columns, Row row) const {
    const size_t step = brackets == "{}" ? 2 : 1;
    const auto append = [&](size_t i) {
      columns[i]->visit([&](const auto* values) { JsonPrinter{zone}.append(text, values[row], types[i]); });
    };
    text = brackets.substr(0, 1);
    for (size_t value = step - 1; value < columns.size() && text.size() <= most_text_bytes; value += step) {
      if (step == 2 && columns[value - 1]->is_null(row)) return false;
      if (!keeps_nulls && columns[value]->is_null(row)) continue;
      if (text.size() > 1) text += ',';
      if (step == 2) append(value - 1);
      if (step == 2) text += ':';
      columns[value]->is_null(row) ? void(text += "null") : append(value);
    }
    text += brackets.substr(brackets.size() / 2);
    return text.size() <= most_text_bytes;
  }

  /// Empty for one value alone.
  Text brackets;
  bool keeps_nulls;
  TimeZone zone;
  std::vector<SqlType> types{};
};

auto building(Text brackets, bool keeps_nulls) {
  return [brackets, keeps_nulls](const Expr& call, Arguments arguments) {
    JsonBuilder builder{brackets, keeps_nulls, call.zone};
    std::ranges::transform(call.arguments, std::back_inserter(builder.types), &Expr::type);
    return make_kernel(call, std::move(arguments), std::move(builder));
  };
}

}  // namespace

std::vector<Function> json_operator_functions() {
  const auto resolve_one = [](ArgumentTypes types) {
    return types.size() == 1 ? resolve_building<false>(types) : std::nullopt;
  };
  const std::string part = "JSON, and a key or a whole number";
  const std::string members = "keys, each with a value after it";
  std::vector<Function> all{
      {{"->", part, resolve_arrow<TypeKind::json>, "", check_is_no_path}, make_arrow},
      {{"->>", part, resolve_arrow<TypeKind::string>, "", check_is_no_path}, make_arrow},
      {{"JSON FIELD", "nothing", resolve_never}, make_arrow},
      {{"JSON TEXT", "nothing", resolve_never}, make_json_text},
      {{"JSON BRACKETS", "nothing", resolve_never}, make_json_brackets},
      {{"JSON AS ROW", "nothing", resolve_never}, make_json_as_row},
      {{"TRY JSON AS ROW", "nothing", resolve_never}, make_json_as_row},
      {{"JSON_OBJECT", members, resolve_building<true>,
        "JSON_OBJECT(key VALUE value, … [ABSENT ON NULL]): an object. A colon or a comma can stand for VALUE"},
       building("{}", true)},
      {{"JSON_OBJECT ABSENT ON NULL", members, resolve_building<true>}, building("{}", false)},
      {{"JSON_ARRAY", "values", resolve_building<false>,
        "JSON_ARRAY(value, … [NULL ON NULL]): an array, by default of the values that are not NULL"},
       building("[]", false)},
      {{"JSON_ARRAY NULL ON NULL", "values", resolve_building<false>}, building("[]", true)},
      {{"TO_JSON", "one value", resolve_one,
        "TO_JSON(value): the value as JSON. Text becomes a string, where a CAST would read it as JSON"},
       building("", false)}};
  const Function object =
      *std::ranges::find(all, "JSON_OBJECT", [](const Function& each) { return each.signature.name; });
  all.insert(all.end(), {also_called("JSON_BUILD_OBJECT", object), also_called("JSONB_BUILD_OBJECT", object)});
  std::ranges::transform(all, all.begin(), taking_rows);
  return all;
}

}  // namespace weir
