#include "planner/expression_binder.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/value/overloaded.h"
#include "parser/value/text.h"
#include "planner/literals.h"
#include "planner/type_rules.h"
#include "planner/window_binder.h"

namespace weir {
namespace {

UserError misplaced(const ast::Name& name, std::string_view where) {
  return {ErrorCode::invalid, fmt::format("{} is allowed only {}", upper_case(name.text), where), name.span};
}

}  // namespace

Bound Bound::scalar(Expr expr) {
  Bound bound{expr.type, {}};
  bound.leaves.push_back(std::move(expr));
  return bound;
}

const Signature* find_signature(const std::vector<Signature>& signatures, std::string_view name) {
  const auto found =
      std::ranges::find_if(signatures, [name](const Signature& each) { return same_name(each.name, name); });
  return found == signatures.end() ? nullptr : &*found;
}

Bound field_of(const Bound& row, size_t field) {
  auto first = row.leaves.begin() + 1;
  for (size_t i = 0; i < field; ++i) first += static_cast<ptrdiff_t>(leaf_count(row.type.fields[i].type));
  const SqlType& type = row.type.fields[field].type;
  return {type, {first, first + static_cast<ptrdiff_t>(leaf_count(type))}};
}

const ast::Name* bare_name(const ast::Expr& expr) {
  const auto* reference = std::get_if<ast::Reference>(&expr.node);
  return reference != nullptr && reference->path.size() == 1 ? reference->path.data() : nullptr;
}

Bound ExpressionBinder::bind(const ast::Expr& expr) const {
  if (hook_) {
    if (auto bound = hook_(expr)) return std::move(*bound);
  }
  Bound bound = std::visit(
      Overloaded{[&](const ast::Literal& literal) { return Bound::scalar(bind_literal(literal, expr.span, zone_)); },
                 [&](const ast::Reference& reference) { return bind_reference(reference, expr.span); },
                 [&](const ast::Call& call) { return bind_call(call); },
                 [&](const ast::Cast& cast) { return Bound::scalar(bind_cast(cast, expr.span)); }},
      expr.node);
  bound.leaves[0].span = expr.span;
  return bound;
}

Expr ExpressionBinder::bind_scalar(const ast::Expr& expr) const {
  Bound bound = bind(expr);
  if (bound.type.is(TypeKind::row)) {
    throw UserError(ErrorCode::type_mismatch, "a ROW cannot be used here", expr.span,
                    "name one of its fields, after a dot");
  }
  return std::move(bound.leaves[0]);
}

Expr ExpressionBinder::bind_condition(const ast::Expr& expr, std::string_view clause) const {
  Expr condition = bind_scalar(expr);
  if (!condition.type.is(TypeKind::boolean) && !condition.type.is(TypeKind::null)) {
    throw UserError(ErrorCode::type_mismatch,
                    fmt::format("{} needs a BOOLEAN, not {}", clause, to_string(condition.type)), expr.span);
  }
  return converted(std::move(condition), {TypeKind::boolean});
}

Bound ExpressionBinder::bind_column(size_t field, Span span) const {
  Bound bound{scope_.shape.schema[field].type, {}};
  const size_t count = leaf_count(bound.type);
  for (size_t i = 0; i < count; ++i) bound.leaves.push_back(scope_.shape.leaf(scope_.shape.offsets[field] + i, span));
  return bound;
}

Bound ExpressionBinder::bind_reference(const ast::Reference& reference, Span span) const {
  const Schema& schema = scope_.shape.schema;
  const std::vector<ast::Name>& path = reference.path;
  const bool qualified = path.size() > 1 && same_name(path[0].text, scope_.table) &&
                         (find_field(schema, path[1].text) || !find_field(schema, path[0].text));
  const ast::Name& name = path[qualified ? 1 : 0];
  const auto column = find_field(schema, name.text);
  if (!column) {
    std::vector<std::string> names = names_of(schema);
    if (path.size() > 1 && !qualified && !scope_.table.empty()) names.insert(names.begin(), scope_.table);
    const bool is_bound = lower_case(name.text).starts_with("window_") && !nearest_name(name.text, names);
    throw UserError(ErrorCode::unknown_name,
                    "no column " + shown(name.text) + (scope_.table.empty() ? "" : " in " + scope_.table), name.span,
                    is_bound ? "a window in GROUP BY offers window_start, window_end and window_time to its SELECT and "
                               "HAVING; a view has only those that it selects"
                             : suggestion(name.text, names));
  }
  Bound bound = bind_column(*column, span);
  for (size_t i = qualified ? 2 : 1; i < path.size(); ++i) {
    const auto field = find_field(bound.type.fields, path[i].text);
    if (!field) {
      throw UserError(ErrorCode::unknown_name, fmt::format("no field {} in {}", shown(path[i].text), path[i - 1].text),
                      path[i].span, suggestion(path[i].text, names_of(bound.type.fields)));
    }
    bound = field_of(bound, *field);
  }
  return bound;
}

Bound ExpressionBinder::bind_row(const ast::Call& call) const {
  Bound row{{TypeKind::row}, {Expr::constant(int64_t{1}, {TypeKind::boolean})}};
  for (const ast::Expr& argument : call.arguments) {
    Bound field = bind(argument);
    row.type.fields.push_back({fmt::format("EXPR${}", row.type.fields.size()), field.type});
    std::ranges::move(field.leaves, std::back_inserter(row.leaves));
  }
  return row;
}

Bound ExpressionBinder::bind_call(const ast::Call& call) const {
  const Signature* signature = find_signature(builtins_.functions, call.name.text);
  const bool is_row = same_name(call.name.text, "ROW");
  if (signature == nullptr && !is_row) throw unknown_function(call.name);
  if (call.distinct || call.star || call.filter) {
    throw UserError(ErrorCode::invalid, "only an aggregate takes DISTINCT, * or FILTER", call.name.span);
  }
  if (is_row) return bind_row(call);
  auto [arguments, type] = bind_arguments(call, *signature);
  Expr bound = Expr::call(signature->name, std::move(arguments), std::move(type), zone_);
  if (signature->check != nullptr) signature->check(bound);
  return Bound::scalar(std::move(bound));
}

std::pair<std::vector<Expr>, SqlType> ExpressionBinder::bind_arguments(const ast::Call& call,
                                                                       const Signature& signature) const {
  std::vector<Expr> arguments;
  std::vector<SqlType> types;
  for (const ast::Expr& argument : call.arguments) {
    // A ROW's first leaf is NULL exactly where the ROW is.
    const bool tests_null = signature.name == "IS NULL" || (signature.name == "COUNT" && !call.distinct);
    arguments.push_back(tests_null ? std::move(bind(argument).leaves[0]) : bind_scalar(argument));
    types.push_back(arguments.back().type);
  }
  const auto overload = signature.resolve(types);
  if (!overload) {
    std::vector<std::string> names;
    for (size_t i = 0; i < std::min<size_t>(types.size(), 8); ++i) names.push_back(to_string(types[i]));
    throw UserError(ErrorCode::type_mismatch,
                    fmt::format("cannot apply {} to ({})", signature.name, joined(names, ", ")), call.name.span,
                    "it takes " + signature.takes);
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    const SqlType& parameter = overload->parameters[i];
    arguments[i] = converted(std::move(arguments[i]), parameter);
    const bool may_not_fit =
        parameter.is(TypeKind::decimal) && parameter.precision == max_decimal_precision && types[i] != parameter;
    if (overload->only_compares && may_not_fit && !arguments[i].is_constant()) arguments[i].function = "CLAMPING CAST";
  }
  return {std::move(arguments), overload->result};
}

Expr ExpressionBinder::converted(Expr expr, const SqlType& type) const {
  if (expr.type == type) return expr;
  if (expr.is_constant() && expr.type.is(TypeKind::string) && type.is_temporal()) {
    // Read now, so that a slip in the text is an error and not a column of NULLs.
    const auto kind = type.is(TypeKind::date) ? ast::Literal::Kind::date : ast::Literal::Kind::timestamp;
    expr = bind_literal({kind, std::get<std::string>(expr.value)}, expr.span, zone_);
  }
  const bool same_values = expr.type.is_integer() ? type.is_integer() && type.kind >= expr.type.kind
                                                  : expr.type.kind == type.kind && type.is_temporal() &&
                                                        type.precision >= expr.type.precision;
  if (expr.is_constant() && (same_values || is_null(expr.value))) return Expr::constant(std::move(expr.value), type);
  std::vector<Expr> arguments;
  arguments.push_back(std::move(expr));
  return Expr::call("CAST", std::move(arguments), type, zone_);
}

Expr ExpressionBinder::bind_cast(const ast::Cast& cast, Span span) const {
  Expr operand = bind_scalar(*cast.operand);
  if (!can_cast(operand.type, cast.type)) {
    throw UserError(ErrorCode::type_mismatch,
                    fmt::format("cannot cast {} to {}", to_string(operand.type), to_string(cast.type)), span);
  }
  if (operand.type == cast.type) return operand;
  std::vector<Expr> arguments;
  arguments.push_back(std::move(operand));
  return Expr::call(cast.is_try ? "TRY_CAST" : "CAST", std::move(arguments), cast.type, zone_);
}

UserError ExpressionBinder::unknown_function(const ast::Name& name) const {
  if (find_signature(builtins_.aggregates, name.text) != nullptr) {
    return misplaced(name, "in SELECT, HAVING and ORDER BY, and not inside another aggregate");
  }
  if (window_kind_named(name.text)) return misplaced(name, "as an item of GROUP BY, or as a table function in FROM");
  if (window_accessor_named(name.text)) return misplaced(name, "in SELECT and HAVING, with that window in GROUP BY");
  if (same_name(name.text, "PROCTIME")) return misplaced(name, "as a column of a stream: pt AS PROCTIME()");
  std::vector<std::string> names = window_function_names();
  for (const auto* list : {&builtins_.functions, &builtins_.aggregates}) {
    for (const Signature& signature : *list) names.push_back(signature.name);
  }
  return {ErrorCode::unknown_name, "no function " + shown(name.text), name.span, suggestion(name.text, names)};
}

}  // namespace weir
