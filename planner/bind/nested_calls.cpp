// The part of ExpressionBinder for the calls that can take or give a ROW.

#include <fmt/format.h>

#include "parser/value/text.h"
#include "planner/bind/expression_binder.h"

namespace weir {

Bound ExpressionBinder::apply_to_rows(const ast::Name& function, std::vector<Bound> arguments) const {
  const Signature& signature = *find_signature(builtins_.functions, function.text);
  std::vector<SqlType> types(arguments.size());
  std::ranges::transform(arguments, types.begin(), &Bound::type);
  const Overload overload = overload_for(types, signature, function.span);

  Expr call = Expr::call(signature.name, {}, overload.result, zone_);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const SqlType& parameter = overload.parameters[i];
    const Span span = arguments[i].leaves[0].span;
    if (types[i].is(TypeKind::row) || parameter.is(TypeKind::row)) {
      std::ranges::move(cast_to(std::move(arguments[i]), parameter, false, span).leaves,
                        std::back_inserter(call.arguments));
    } else {
      call.arguments.emplace_back(converted(std::move(arguments[i].leaves[0]), parameter)).span = span;
    }
  }
  if (signature.check) signature.check(call);
  if (!overload.result.is(TypeKind::row)) return Bound::scalar(std::move(call));

  Bound row{overload.result, {}};
  for (const Field& leaf : leaves_of({{"", overload.result}})) {
    Expr& part = row.leaves.emplace_back(call);
    part.type = leaf.type;
    part.arguments.push_back(bigint_constant(std::ssize(row.leaves) - 1));
  }
  check_size(Expr::call("", row.leaves, {}), function.span);
  return row;
}

/// A dot also reads the key of a map, or of `JSON`.
Bound ExpressionBinder::part_of(const Bound& value, const ast::Name& field, const std::string& owner) const {
  const bool is_map = value.type.is(TypeKind::map) && value.type.key_type().is(TypeKind::string);
  if (is_map || value.type.is(TypeKind::json))
    return apply_to_rows({is_map ? "[]" : "->", field.span},
                         {value, Bound::scalar(Expr::constant(field.text, {TypeKind::string}))});
  if (const std::optional<size_t> found = find_field(value.type.fields, field.text)) return field_of(value, *found);
  throw UserError(ErrorCode::unknown_name, fmt::format("no field {} in {}", shown(field.text), owner), field.span,
                  value.type.is(TypeKind::array) ? "it is an array, so pick an element with [1], or join it with UNNEST"
                                                 : suggestion(field.text, names_of(value.type.fields)));
}

/// For `value.field` and `value[index]`.
Bound ExpressionBinder::bind_part(const ast::Call& call) const {
  Bound value = bind(call.arguments[0]);
  Bound index = bind(call.arguments[1]);
  const auto* name = index.type.is(TypeKind::string) ? std::get_if<std::string>(&index.leaves[0].value) : nullptr;
  if (name != nullptr && (call.name.text == "." || value.type.is(TypeKind::row)))
    return part_of(value, {*name, call.arguments[1].span}, to_string(value.type));
  if (!value.type.is(TypeKind::json))
    return apply_to_rows({"[]", call.name.span}, {std::move(value), std::move(index)});
  if (index.type.is(TypeKind::string))
    return apply_to_rows({"->", call.name.span}, {std::move(value), std::move(index)});
  throw UserError(ErrorCode::type_mismatch,
                  "a number in square brackets picks an element of an ARRAY, but this is JSON", call.name.span,
                  "write -> 0 for its first element, or CAST it to an ARRAY");
}

}  // namespace weir
