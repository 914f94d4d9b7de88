#include "executor/expression/array_text.h"
#include "executor/expression/json_values.h"
#include "executor/expression/nested_functions.h"
#include "parser/value/json_printer.h"
#include "parser/value/text.h"
#include "planner/bind/casts.h"

namespace weir {
namespace {

/// Whether values of the two types have the same bytes.
bool are_encoded_alike(const SqlType& from, const SqlType& to) {
  if (from.is(TypeKind::null) || (from.is_integer() && to.is_integer())) return from.kind <= to.kind;
  if (from.kind != to.kind) return false;
  if (from.element) return are_encoded_alike(*from.element, *to.element);
  if (from.is(TypeKind::row))
    return std::ranges::equal(from.fields, to.fields, are_encoded_alike, &Field::type, &Field::type);
  return from.precision <= to.precision && from.scale == to.scale && from.storage() == to.storage();
}

/// Lays the elements out as columns, casts those, and puts them together again.
class ElementCast {
 public:
  explicit ElementCast(const Expr& call) : from_(call.arguments[0].type), to_(call.type) {
    Bound element{*from_.element, {}};
    for (const Field& leaf : leaves_of({{"", element.type}}))
      element.leaves.push_back(Expr::column_at(element.leaves.size(), leaf.type));
    request_.wanted.assign(element.leaves.size(), true);
    for (const Expr& leaf : Caster{call.zone, call.function != "CAST"}.cast_part(element, *to_.element).leaves)
      casts_.push_back(compile(leaf));
  }

  void operator()(const Invocation& invocation) const {
    const ColumnPtr values = invocation.argument(0);
    std::string bytes;
    auto row = invocation.rows.begin();
    const auto finish_row = [&] {
      to_.is(TypeKind::map) ? finish_map(bytes, 0, to_) : void(bytes += end_mark);
      values->is_null(*row) ? invocation.result.set_null(*row) : invocation.result.set<Text>(*row, bytes);
      bytes.clear();
    };
    for_each_element(*values, from_, invocation.rows, request_, [&](const Elements& elements) {
      std::vector<ColumnPtr> leaves;
      leaves.reserve(casts_.size());
      for (const EvaluatorPtr& cast : casts_)
        leaves.push_back(cast->evaluate(elements.batch, elements.batch.rows(), invocation.errors));
      for (const Row element : elements.batch.rows()) {
        for (; *row != elements.sources[element]; ++row) finish_row();
        LeafCursor in(leaves, element);
        append_element(bytes, in, *to_.element);
      }
    });
    for (; row != invocation.rows.end(); ++row) finish_row();
  }

 private:
  SqlType from_;
  SqlType to_;
  ElementRequest request_;
  Arguments casts_;
};

/// To `ARRAY<JSON>` or `MAP<STRING, JSON>`.
struct JsonParts {
  Checked<Text> operator()(Text json) {
    const bool is_map = type.is(TypeKind::map);
    if (!json.starts_with(is_map ? '{' : '[')) return json == "null" ? no_value : ValueError::failed_cast;
    bytes.clear();
    for (const auto& [key, value] : splitter.split(json)) {
      if (is_map) append_element(bytes += value_mark, unquoted_json(key, buffer), type.key_type());
      value == "null" ? void(bytes += null_mark) : append_element(bytes, value, {TypeKind::json});
    }
    is_map ? finish_map(bytes, 0, type) : void(bytes += end_mark);
    return Text(bytes);
  }

  SqlType type;
  JsonSplitter splitter{};
  std::string bytes{};
  std::string buffer{};
};

EvaluatorPtr make_cast_to_json(const Expr& call, Arguments arguments) {
  const SqlType& from = call.arguments[0].type;
  return with_storage(from.storage(), [&]<class In>(In) {
    return map_rows<Text, In>(
        call, std::move(arguments),
        [from, zone = call.zone, text = std::string(), json = std::string()](In value) mutable -> Checked<Text> {
          if constexpr (std::is_same_v<In, Text>) {
            if (from.is(TypeKind::string))
              return append_canonical_json(json.erase(), value) ? Checked<Text>{json} : ValueError::failed_cast;
          }
          JsonPrinter{zone}.append(text.erase(), value, from);
          return append_canonical_json(json.erase(), text) ? unless_too_long(json) : ValueError::overflow;
        },
        call.function == "CAST");
  });
}

}  // namespace

EvaluatorPtr make_nested_cast(const Expr& call, Arguments arguments) {
  const SqlType& from = call.arguments[0].type;
  if (call.type.is(TypeKind::json)) return make_cast_to_json(call, std::move(arguments));
  if (from.is(TypeKind::json))
    return map_rows<Text, Text>(call, std::move(arguments), JsonParts{call.type}, call.function == "CAST");
  if (are_encoded_alike(from, call.type)) return std::move(arguments[0]);
  return make_kernel(call, std::move(arguments), ElementCast(call));
}

void check_json_literal(Expr& cast) {
  const std::string* text = constant_text(cast, 0);
  std::string json;
  std::string buffer;
  if (text != nullptr &&
      !append_canonical_json(json, cast.type.is(TypeKind::array) ? with_json_brackets(*text, buffer) : *text))
    throw UserError(ErrorCode::invalid, shown(*text) + " is not valid JSON", cast.arguments[0].span,
                    "a string in JSON has double quotes; to compare with plain text, write ->> in place of ->");
}

}  // namespace weir
