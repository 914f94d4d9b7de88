#include "planner/bind/casts.h"

namespace weir {

Expr array_of(Bound value) { return Expr::call("ARRAY[]", std::move(value.leaves), SqlType::array(value.type)); }

Bound Caster::call(Expr value, const SqlType& type) const {
  std::vector<Expr> arguments;
  arguments.push_back(std::move(value));
  return Bound::scalar(Expr::call(is_try ? "TRY_CAST" : "CAST", std::move(arguments), type, zone));
}

Bound Caster::to_row(const Bound& value, const SqlType& type) const {
  const Expr& first = value.leaves[0];
  const bool is_row = value.type.is(TypeKind::row);
  const bool is_json = value.type.is(TypeKind::json);
  Bound row{type,
            {is_row    ? first
             : is_json ? predicate(is_try ? "TRY JSON AS ROW" : "JSON AS ROW", {first})
                       : Expr::constant({}, {TypeKind::boolean})}};
  for (size_t i = 0; i < type.fields.size(); ++i) {
    const Expr name = Expr::constant(type.fields[i].name, {TypeKind::string});
    Bound field = is_row    ? field_of(value, i)
                  : is_json ? Bound::scalar(Expr::call("JSON FIELD", {first, name}, value.type))
                            : value;
    std::ranges::move(cast_part(std::move(field), type.fields[i].type).leaves, std::back_inserter(row.leaves));
  }
  return row;
}

Bound Caster::from_json(Expr json, const SqlType& type) const {
  const SqlType own = json.type;
  if (type.is(TypeKind::row)) return to_row(Bound::scalar(std::move(json)), type);
  if (type.is(TypeKind::array)) return cast(call(std::move(json), SqlType::array(own)), type);
  if (type.is(TypeKind::map)) return cast(call(std::move(json), SqlType::map({TypeKind::string}, own)), type);
  return cast(Bound::scalar(Expr::call("JSON TEXT", {std::move(json)}, {TypeKind::string})), type);
}

Bound Caster::cast(Bound value, const SqlType& type) const {
  const SqlType from = value.type;
  const SqlType json{TypeKind::json};
  if (from == type) return value;
  if (type.is(TypeKind::row) && (from.is(TypeKind::row) || from.is(TypeKind::null))) return to_row(value, type);
  if (from.is(TypeKind::row)) {
    const Expr text = call(array_of(std::move(value)), json).leaves[0];
    return cast(Bound::scalar(Expr::call("JSON FIELD", {text, bigint_constant(0)}, json)), type);
  }
  if (from.is(TypeKind::string) && type.is(TypeKind::array) && *type.element != json)
    value = Bound::scalar(Expr::call("JSON BRACKETS", std::move(value.leaves), from));
  if (from.is(TypeKind::string) && type.is_nested() && type != json)
    return cast(call(std::move(value.leaves[0]), json), type);
  if (from == json && !type.is(TypeKind::string)) return from_json(std::move(value.leaves[0]), type);
  return call(std::move(value.leaves[0]), type);
}

Bound Caster::cast_part(Bound value, const SqlType& type) const {
  const bool unquotes = value.type.is(TypeKind::json) && type.is(TypeKind::string);
  return unquotes ? from_json(std::move(value.leaves[0]), type) : cast(std::move(value), type);
}

}  // namespace weir
