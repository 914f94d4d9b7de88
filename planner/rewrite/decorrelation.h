#pragma once

#include <functional>

#include "planner/bind/query_context.h"

namespace weir {

/// In a subquery, a call of this function stands for a value of the query around it, which is called a parameter. Its
/// `column` is the parameter's number.
inline constexpr std::string_view parameter_function = "OUTER VALUE";

bool reads_parameters(const Expr& expr);
/// `expr`, with each parameter replaced by that one of `values`.
Expr with_parameters(Expr expr, std::span<const Expr> values);

/// The values of the parameters for which a subquery is asked.
struct ParameterValues {
  std::vector<SqlType> types;
  /// Makes a plan whose first leaves are those values, each combination once. It is called only if it is needed.
  std::function<LogicalNode()> plan;
};

/// Turns a subquery that reads parameters into a plan that gives its rows for all their values at once. That plan has
/// the subquery's leaves, and then the parameters. It may also have rows for values that were not asked for.
///
/// Where `WHERE` equates each parameter with something of the subquery's own, that takes the parameter's place.
/// Otherwise the rows are joined with the values. Every step above then keeps the rows of different values apart.
LogicalNode decorrelated(LogicalNode subquery, const ParameterValues& values, QueryMode mode, Span span);

}  // namespace weir
