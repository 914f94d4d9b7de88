#include "planner/bind/type_rules.h"

#include <algorithm>

#include "parser/value/decimal.h"

namespace weir {
namespace {

SqlType common_number(const SqlType& a, const SqlType& b) {
  if (a.is_floating() || b.is_floating()) return {a == b ? a.kind : TypeKind::double_precision};
  if (a.is_integer() && b.is_integer()) return {std::max(a.kind, b.kind)};
  const SqlType left = as_decimal(a);
  const SqlType right = as_decimal(b);
  const int scale = std::max(left.scale, right.scale);
  const int whole = std::max(left.precision - left.scale, right.precision - right.scale);
  // As in Flink, fraction digits give way to whole ones.
  return SqlType::decimal(std::min(whole + scale, max_decimal_precision),
                          std::min(scale, max_decimal_precision - whole));
}

std::optional<SqlType> common_of_two(const SqlType& a, const SqlType& b);

/// Inside an array or a map, rows have a common type too. Its fields have the names of the first.
std::optional<SqlType> common_element(const SqlType& a, const SqlType& b) {
  if (a.is(TypeKind::null) || b.is(TypeKind::null)) return a.is(TypeKind::null) ? b : a;
  if (!a.is(TypeKind::row) || a.fields.size() != b.fields.size()) return common_of_two(a, b);
  SqlType row = a;
  for (size_t i = 0; i < row.fields.size(); ++i) {
    const std::optional<SqlType> field = common_element(a.fields[i].type, b.fields[i].type);
    if (!field) return std::nullopt;
    row.fields[i].type = *field;
  }
  return row;
}

std::optional<SqlType> common_collection(SqlType a, const SqlType& b) {
  const std::optional<SqlType> element = common_element(*a.element, *b.element);
  if (!element) return std::nullopt;
  a.element = std::make_shared<const SqlType>(*element);
  return a;
}

std::optional<SqlType> common_of_two(const SqlType& a, const SqlType& b) {
  if (a.is(TypeKind::row) || b.is(TypeKind::row)) return std::nullopt;
  if (a.is(TypeKind::null) || a == b) return b;
  if (b.is(TypeKind::null)) return a;
  if (a.is_collection() && a.kind == b.kind) return common_collection(a, b);
  if (a.is_numeric() && b.is_numeric()) return common_number(a, b);
  if (a.is(TypeKind::interval) && b.is(TypeKind::interval)) return a.counts_days() ? a : b;
  if (a.is_temporal() && b.is_temporal()) return SqlType::timestamp(std::max(a.precision, b.precision));
  const SqlType& other = a.is(TypeKind::string) ? b : a;
  if ((a.is(TypeKind::string) || b.is(TypeKind::string)) && other.is(TypeKind::json)) return other;
  if ((a.is(TypeKind::string) || b.is(TypeKind::string)) && other.is_temporal()) {
    return other.is(TypeKind::date) ? other : SqlType::timestamp(6);
  }
  return std::nullopt;
}

}  // namespace

SqlType as_decimal(const SqlType& type) {
  if (type.is(TypeKind::decimal)) return type;
  int digits = 1;
  while (power_of_ten(digits) <= integer_max(type.kind)) ++digits;
  return SqlType::decimal(digits, 0);
}

SqlType fitted_decimal(int precision, int scale) {
  if (precision <= max_decimal_precision) return SqlType::decimal(precision, scale);
  return SqlType::decimal(max_decimal_precision,
                          std::max(max_decimal_precision - (precision - scale), std::min(scale, 6)));
}

SqlType decimal_product(const SqlType& a, const SqlType& b, uint32_t dialect) {
  const int exact = a.scale + b.scale;
  if (dialect == 1) return fitted_decimal(a.precision + b.precision + 1, exact);
  const int scale = exact <= 18 ? exact : std::max({18, a.scale, b.scale});
  return SqlType::decimal(std::min(a.precision + b.precision + 1 - exact + scale, max_decimal_precision), scale);
}

SqlType decimal_quotient(const SqlType& a, const SqlType& b, uint32_t dialect) {
  const int whole = a.precision - a.scale + b.scale;
  const int wanted = std::max(6, a.scale + b.precision + 1);
  SqlType flinks = fitted_decimal(whole + wanted, wanted);
  if (dialect == 1) return flinks;
  const int scale = std::max({flinks.scale, a.scale, std::min(a.scale + 6, 18)});
  return SqlType::decimal(std::min(whole + scale, max_decimal_precision), scale);
}

std::optional<SqlType> common_type(ArgumentTypes types) {
  SqlType common;
  for (const SqlType& type : types) {
    const auto widened = common_of_two(common, type);
    if (!widened) return std::nullopt;
    common = *widened;
  }
  return common;
}

std::optional<SqlType> comparison_type(ArgumentTypes types) {
  std::optional<SqlType> common = common_type(types);
  if (!common || !common->is(TypeKind::decimal)) return common;
  for (const SqlType& type : types) common->scale = std::max(common->scale, type.scale);
  return common;
}

std::optional<SqlType> common_element_type(ArgumentTypes types) {
  std::optional<SqlType> common(std::in_place);
  for (const SqlType& type : types) common = common ? common_element(*common, type) : std::nullopt;
  return common;
}

bool has_order(const SqlType& type) {
  return !any_type(type, [](const SqlType& part) { return part.is(TypeKind::json); });
}

void check_has_order(const Expr& value) {
  if (!has_order(value.type))
    throw UserError(ErrorCode::type_mismatch, "JSON has no order", value.span,
                    "take a value out with ->>, and CAST it to a number or a time");
}

bool can_cast(const SqlType& from, const SqlType& to) {
  const auto is_text = [](const SqlType& type) { return type.is(TypeKind::string) || type.is(TypeKind::json); };
  if (from.is(TypeKind::null) || is_text(from) || is_text(to)) return true;
  if (from.is(TypeKind::row) && to.is(TypeKind::row))
    return std::ranges::equal(from.fields, to.fields, can_cast, &Field::type, &Field::type);
  if (from.is_collection() && from.kind == to.kind) return can_cast(*from.element, *to.element);
  if (from.is(TypeKind::row) && to.is(TypeKind::map)) return true;
  if (from.is(TypeKind::interval) && to.is(TypeKind::interval)) return true;
  const auto is_countable = [](const SqlType& type) { return type.is_numeric() || type.is(TypeKind::boolean); };
  return (is_countable(from) && is_countable(to)) || (from.is_temporal() && to.is_temporal());
}

}  // namespace weir
