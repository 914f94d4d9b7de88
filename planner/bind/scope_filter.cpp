#include "planner/bind/scope_filter.h"

#include <fmt/core.h>

#include "planner/bind/literals.h"
#include "planner/rewrite/building.h"
#include "planner/rewrite/early_filter.h"

namespace weir {
namespace {

Value date_claimed(const std::string& text) try {
  return text.size() == 10 && text[4] == '-' ? bind_literal({ast::Literal::Kind::date, text}, {}, {}).value : Value{};
} catch (const UserError&) {
  return {};
}

/// NULL unless it is exactly of that type.
Value value_claimed(const TokenScope::Condition::Claim& claim, const SqlType& type) {
  if (const auto* flag = std::get_if<bool>(&claim))
    return type.is(TypeKind::boolean) ? Value{int64_t{*flag ? 1 : 0}} : Value{};
  if (const auto* text = std::get_if<std::string>(&claim))
    return type.is(TypeKind::string) ? Value{*text} : type.is(TypeKind::date) ? date_claimed(*text) : Value{};
  const int64_t number = std::get<int64_t>(claim);
  if (type.is_integer())
    return number <= integer_max(type.kind) && number >= -integer_max(type.kind) - 1 ? Value{number} : Value{};
  return type.is(TypeKind::decimal) && type.scale == 0 && fits_precision(number, type.precision)
             ? exact_value(number, type)
             : Value{};
}

FixedColumn fitted(const TokenScope::Condition& condition, size_t column, const TokenScope::Grant& grant,
                   const SqlType& type) {
  FixedColumn fixed{column, {}};
  for (const TokenScope::Condition::Claim& claim : condition.values) {
    if (is_null(fixed.values.emplace_back(value_claimed(claim, type))))
      throw UserError(
          ErrorCode::unauthorized,
          fmt::format("the token is not valid, because its value for the column {} of {} is not of the type {}",
                      shown(condition.column), shown(grant.object), to_string(type)));
  }
  return fixed;
}

void check_types_of(const TokenScope::Grant& grant, const Schema& columns) {
  for (const TokenScope::Condition& condition : grant.filter) {
    if (const std::optional<size_t> column = find_field(columns, condition.column))
      fitted(condition, *column, grant, columns[*column].type);
  }
}

std::vector<FixedColumn> fixed_for_reading(const Shape& rows, const CatalogEntry& object, const Catalog& catalog) {
  if (catalog.scope() == nullptr) return {};
  const TokenScope::Grant* grant = grant_for(catalog.scope()->read, object.name);
  if (grant == nullptr) throw std::logic_error("a scope's catalog has an object that it may not read");
  return fixed_columns(*grant, rows.schema);
}

}  // namespace

std::vector<FixedColumn> fixed_columns(const TokenScope::Grant& grant, const Schema& columns) {
  std::vector<FixedColumn> all;
  all.reserve(grant.filter.size());
  for (const TokenScope::Condition& condition : grant.filter) {
    const std::optional<size_t> column = find_field(columns, condition.column);
    if (!column)
      throw UserError(ErrorCode::forbidden, fmt::format("the token has a filter on the column {}, which {} lacks",
                                                        shown(condition.column), shown(grant.object)));
    all.push_back(fitted(condition, *column, grant, columns[*column].type));
  }
  return all;
}

void check_types(const TokenScope& scope, const Catalog& catalog) {
  for (const TokenScope::Grant& grant : scope.read) {
    // A plain view has columns only once it is bound.
    const CatalogEntryPtr entry = catalog.find(grant.object);
    if (entry && entry->stream() != nullptr) check_types_of(grant, entry->stream()->shape.schema);
    if (entry && entry->view() != nullptr && entry->plan() != nullptr)
      check_types_of(grant, entry->plan()->output.schema);
  }
  for (const TokenScope::Grant& grant : scope.send) {
    const CatalogEntryPtr entry = catalog.find(grant.object);
    if (entry && entry->stream() != nullptr) check_types_of(grant, entry->stream()->input);
  }
}

LogicalNode within_scope(LogicalNode rows, const CatalogEntry& object, const Catalog& catalog) {
  std::vector<Expr> tests;
  for (const auto& [column, values] : fixed_for_reading(rows.shape, object, catalog)) {
    std::vector<Expr> operands{rows.shape.leaf(rows.shape.offsets[column])};
    std::ranges::transform(values, std::back_inserter(operands),
                           [type = operands[0].type](const Value& value) { return Expr::constant(value, type); });
    tests.insert(tests.end(), predicate(values.size() == 1 ? "=" : "IN", std::move(operands)));
    // The rows of others would count against the scope's memory.
    filter_before_state(rows, tests.back());
  }
  if (tests.empty()) return rows;
  rows = with_filter(std::move(rows), conjunction_of(std::move(tests)));
  std::get<Filter>(rows.operation).is_barrier = true;
  return rows;
}

LogicalNode changes_within_scope(LogicalNode changes, const CatalogEntry& table, const Catalog& catalog, Span span) {
  const std::vector<size_t>& key = table.stream()->key;
  // A change that moves a row to another tenant, or deletes it, tells only its key.
  for (const FixedColumn& fixed : fixed_for_reading(changes.shape, table, catalog)) {
    if (!key.empty() && std::ranges::count(key, changes.shape.offsets[fixed.column]) == 0)
      throw unsupported(
          fmt::format("looking {} up with a token whose filter is not on its PRIMARY KEY", shown(table.name)), span,
          "use a plain JOIN");
  }
  return within_scope(std::move(changes), table, catalog);
}

}  // namespace weir
