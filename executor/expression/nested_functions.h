#pragma once

#include "executor/column/elements.h"
#include "executor/expression/simple_function.h"
#include "planner/bind/type_rules.h"

namespace weir {

// What the functions of arrays, maps and JSON share.

/// Marks a function whose arguments and result can be rows. See `Signature::takes_rows`.
inline Function taking_rows(Function function) {
  function.signature.takes_rows = true;
  return newer(std::move(function));
}

/// Returns `type` if it is an array, an array of `type` if it is NULL or `JSON`, and otherwise nothing.
inline std::optional<SqlType> as_array(const SqlType& type) {
  if (type.is(TypeKind::null) || type.is(TypeKind::json)) return SqlType::array(type);
  return type.is(TypeKind::array) ? std::optional{type} : std::nullopt;
}

inline Checked<Text> unless_too_long(const std::string& value) {
  return value.size() > most_text_bytes ? Checked<Text>{ValueError::overflow} : Text(value);
}

/// Builds an array or a map of the type of `call`. The arguments are the leaves of its elements. For a map, they leave
/// out each entry's first leaf, which only says that the entry is there.
EvaluatorPtr make_collection(const Expr& call, Arguments arguments);

/// A cast to or from an array, a map or `JSON`. See planner/bind/casts.h.
EvaluatorPtr make_nested_cast(const Expr& call, Arguments arguments);

/// Throws a UserError for a cast of constant text that is not JSON.
void check_json_literal(Expr& cast);

/// `a || b`.
EvaluatorPtr make_array_concatenation(const Expr& call, Arguments arguments);

}  // namespace weir
