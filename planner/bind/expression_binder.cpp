#include "planner/bind/expression_binder.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/ast_walk.h"
#include "parser/value/overloaded.h"
#include "parser/value/text.h"
#include "planner/bind/casts.h"
#include "planner/bind/literals.h"
#include "planner/bind/parameters.h"
#include "planner/bind/subquery_binder.h"
#include "planner/bind/type_rules.h"
#include "planner/postgres/functions.h"

namespace weir {
namespace {

size_t count_parts(const Expr& expr) {
  size_t count = 1;
  for (const Expr& argument : expr.arguments) count += count_parts(argument);
  return count;
}

/// Throws if a name that is no column is a value in another dialect.
void refuse_foreign_value(const ast::Name& name, const Scope& scope) {
  if (same_name(name.text, "ALL"))
    throw unsupported("ALL for every column, as in ORDER BY ALL,", name.span, "list the columns or their positions");
  if (same_name(name.text, "DEFAULT"))
    throw unsupported("DEFAULT as a value", name.span, "write NULL, since columns have no other default");
  if (same_name(name.text, "MULTISET")) throw unsupported("MULTISET", name.span, "use an ARRAY");
  if (scope.has_table(name.text))
    throw UserError(
        ErrorCode::unknown_name,
        fmt::format("no column {}, and a table's whole row as one value is not supported", shown(name.text)), name.span,
        suggestion(name.text, names_of(scope.shape.schema)))
        .with_sql_state("42703");
}

}  // namespace

void check_size(const Expr& expr, Span span) {
  constexpr size_t most = 100'000;
  if (count_parts(expr) > most)
    throw UserError(ErrorCode::limit, fmt::format("when it is spelt out, this expression has over {} parts", most),
                    span);
}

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

bool Scope::has_table(std::string_view name) const {
  return same_name(name, table) ||
         std::ranges::any_of(shape.tables, [name](const std::string& each) { return same_name(name, each); });
}

ExpressionBinder ExpressionBinder::with_hook(Hook hook) const {
  return {builtins_, zone_, scope_, now_, [first = std::move(hook), second = hook_](const ast::Expr& expr) {
            std::optional<Bound> bound = first(expr);
            return bound || !second ? bound : second(expr);
          }};
}

ExpressionBinder ExpressionBinder::for_condition() const {
  return {builtins_, zone_, scope_, {now_.fixed, now_.reads_arrival, true}, hook_};
}

Bound ExpressionBinder::bind(const ast::Expr& expr) const {
  if (hook_) {
    if (auto bound = hook_(expr)) return std::move(*bound);
  }
  Bound bound =
      std::visit(Overloaded{[&](const ast::Literal& literal) {
                              return literal.parameter ? bind_parameter(*literal.parameter, expr.span, *this)
                                                       : Bound::scalar(bind_literal(literal, expr.span, zone_));
                            },
                            [&](const ast::Reference&) { return bind_name(expr); },
                            [&](const ast::Subquery& subquery) {
                              if (scope_.subqueries == nullptr)
                                throw unsupported("a subquery here", expr.span,
                                                  "the expressions of a SELECT, an UPDATE and a DELETE can have one");
                              return scope_.subqueries->bind(subquery, *this, expr.span);
                            },
                            [&](const ast::Call& call) {
                              return aggregates_outer_query(expr) ? scope_.outer->bind(expr) : bind_call(call);
                            },
                            [&](const ast::Cast& cast) {
                              if (!cast.is_try) assume_type(*cast.operand, cast.type);
                              Bound value = cast_to(bind(*cast.operand), cast.type, cast.is_try, expr.span);
                              for (Expr& leaf : value.leaves) leaf.was_cast = true;
                              return value;
                            }},
                 expr.node);
  bound.leaves[0].span = expr.span;
  return bound;
}

/// In SQL, an aggregate that reads only the query around its own belongs to that query.
bool ExpressionBinder::aggregates_outer_query(const ast::Expr& expr) const {
  const auto& call = std::get<ast::Call>(expr.node);
  if (scope_.outer == nullptr || call.over || find_signature(builtins_.aggregates, call.name.text) == nullptr)
    return false;
  const auto is_name = [](const ast::Expr& part) { return std::holds_alternative<ast::Reference>(part.node); };
  const auto is_own = [&](const ast::Expr& part) {
    return is_name(part) && has_column(std::get<ast::Reference>(part.node));
  };
  return any_part(expr, is_name) && !any_part(expr, is_own);
}

Bound ExpressionBinder::bind_name(const ast::Expr& expr) const {
  const auto& reference = std::get<ast::Reference>(expr.node);
  const std::vector<ast::Name>& path = reference.path;
  if (has_column(reference)) return bind_reference(reference, expr.span);
  if (scope_.outer != nullptr && scope_.outer->knows(expr)) return scope_.outer->bind(expr);
  if (path.size() > 2 && same_name(path[0].text, "public"))
    return bind({ast::Reference{{path.begin() + 1, path.end()}}, expr.span});
  if (path.size() == 1 && postgres::is_bare_function(path[0].text))
    return postgres::bind_function({path[0], {}}, *this).value();
  return bind_reference(reference, expr.span);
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
  assume_type(expr, {TypeKind::boolean});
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

bool ExpressionBinder::has_column(const ast::Reference& reference) const {
  const std::string& first = reference.path[0].text;
  const std::optional<size_t> column = find_field(scope_.shape.schema, first);
  if (reference.path.size() == 1) return column.has_value();
  return scope_.has_table(first) || (column && scope_.shape.schema[*column].type.is_nested());
}

bool ExpressionBinder::knows(const ast::Expr& reference) const {
  return has_column(std::get<ast::Reference>(reference.node)) || (hook_ && hook_(reference)) ||
         (scope_.outer != nullptr && scope_.outer->knows(reference));
}

std::optional<size_t> ExpressionBinder::find_column(const ast::Name* table, const ast::Name& name) const {
  const Shape& shape = scope_.shape;
  if (shape.tables.empty()) return find_field(shape.schema, name.text);
  std::optional<size_t> found;
  for (size_t i = 0; i < shape.schema.size(); ++i) {
    const bool is_meant =
        table != nullptr ? same_name(shape.tables[i], table->text) : std::ranges::count(shape.merged, i) == 0;
    if (!is_meant || !same_name(shape.schema[i].name, name.text)) continue;
    // Of one table's columns that differ only in letter case, the exact one counts.
    const bool is_twin =
        found && shape.tables[*found] == shape.tables[i] && shape.schema[*found].name != shape.schema[i].name;
    if (is_twin && shape.schema[*found].name == name.text) continue;
    if (found && (!is_twin || shape.schema[i].name != name.text)) {
      throw UserError(ErrorCode::invalid, fmt::format("more than one table has a column {}", shown(name.text)),
                      name.span, "put its table's name and a dot before it")
          .with_sql_state("42702");
    }
    found = i;
  }
  return found;
}

Bound ExpressionBinder::bind_reference(const ast::Reference& reference, Span span) const {
  const Schema& schema = scope_.shape.schema;
  const std::vector<ast::Name>& path = reference.path;
  const bool qualified = path.size() > 1 && scope_.has_table(path[0].text) &&
                         (find_column(path.data(), path[1]) || !find_field(schema, path[0].text));
  const ast::Name& name = path[qualified ? 1 : 0];
  const auto column = find_column(qualified ? path.data() : nullptr, name);
  if (!column) {
    if (path.size() == 1) refuse_foreign_value(name, scope_);
    const std::string& table = qualified && scope_.table.empty() ? path[0].text : scope_.table;
    std::vector<std::string> names;
    for (size_t i = 0; i < schema.size(); ++i) {
      const std::string& owner = scope_.table_of(i);
      if (path.size() > 1 && !qualified && !owner.empty() && (i == 0 || owner != scope_.table_of(i - 1)))
        names.push_back(owner);
      if (!qualified || same_name(owner, table)) names.push_back(schema[i].name);
    }
    const bool is_bound = lower_case(name.text).starts_with("window_") && !nearest_name(name.text, names);
    throw UserError(ErrorCode::unknown_name, "no column " + shown(name.text) + (table.empty() ? "" : " in " + table),
                    name.span,
                    is_bound ? "a window in GROUP BY offers window_start, window_end and window_time to its SELECT and "
                               "HAVING; a view has only those that it selects"
                             : suggestion(name.text, names))
        .with_sql_state("42703");
  }
  Bound bound = bind_column(*column, span);
  for (size_t i = qualified ? 2 : 1; i < path.size(); ++i) bound = part_of(bound, path[i], path[i - 1].text);
  return bound;
}

Expr ExpressionBinder::converted(Expr expr, const SqlType& type) const {
  if (expr.type == type) return expr;
  if (expr.is_constant() && expr.type.is(TypeKind::string) && type.is_temporal()) {
    // Read now, so that a slip in the text is an error and not a column of NULLs.
    const auto kind = type.is(TypeKind::date) ? ast::Literal::Kind::date : ast::Literal::Kind::timestamp;
    expr = bind_literal({kind, std::get<std::string>(expr.value)}, expr.span, zone_);
  }
  const bool same_values = expr.type.is(TypeKind::interval) ? type.is(TypeKind::interval)
                           : expr.type.is_integer()         ? type.is_integer() && type.kind >= expr.type.kind
                                                            : expr.type.kind == type.kind && type.is_temporal() &&
                                                          type.precision >= expr.type.precision;
  if (expr.is_constant() && (same_values || is_null(expr.value))) return Expr::constant(std::move(expr.value), type);
  if (const Span span = expr.span; type.is_nested())
    return std::move(cast_to(Bound::scalar(std::move(expr)), type, false, span).leaves[0]);
  std::vector<Expr> arguments;
  arguments.push_back(std::move(expr));
  return Expr::call("CAST", std::move(arguments), type, zone_);
}

Bound ExpressionBinder::cast_to(Bound value, const SqlType& type, bool is_try, Span span) const {
  if (value.type == type) return value;
  if (!can_cast(value.type, type))
    throw UserError(ErrorCode::type_mismatch,
                    fmt::format("cannot cast {} to {}", to_string(value.type), to_string(type)), span)
        .with_sql_state("42846");
  if (Expr text = Expr::call("CAST", {value.leaves[0]}, type);
      type.is_nested() && !is_try && value.type.is(TypeKind::string))
    find_signature(builtins_.functions, "CAST")->check(text);
  Bound cast = Caster{zone_, is_try}.cast(std::move(value), type);
  if (type.is(TypeKind::row)) check_size(Expr::call("", cast.leaves, {}), span);
  return cast;
}

}  // namespace weir
