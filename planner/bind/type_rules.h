#pragma once

#include "planner/catalog/builtins.h"

namespace weir {

/// The narrowest `DECIMAL` that holds every value of an integer or decimal type.
SqlType as_decimal(const SqlType& type);

/// Flink's rule for a result of over 38 digits: keep the whole digits, and at least six of the fraction.
SqlType fitted_decimal(int precision, int scale);

/// The type of `a * b` or `a / b` over two decimals, in that dialect.
SqlType decimal_product(const SqlType& a, const SqlType& b, uint32_t dialect = present_dialect);
SqlType decimal_quotient(const SqlType& a, const SqlType& b, uint32_t dialect = present_dialect);

/// Returns the type that all of `types` convert to implicitly. Text beside a date or a timestamp converts to that type.
std::optional<SqlType> common_type(ArgumentTypes types);

/// Like `common_type`, but a decimal result keeps every fraction digit. A value that then overflows compares as beyond
/// all values that fit.
std::optional<SqlType> comparison_type(ArgumentTypes types);

/// Like `common_type`, for the elements of one array. These can also be rows.
std::optional<SqlType> common_element_type(ArgumentTypes types);

/// Returns false if the type contains `JSON`. That can only be tested for equality, since its text would put 10 before
/// 9.
bool has_order(const SqlType& type);
/// Throws a UserError unless the type of `value` has an order.
void check_has_order(const Expr& value);

bool can_cast(const SqlType& from, const SqlType& to);

}  // namespace weir
