#pragma once

#include <functional>

#include "planner/bind/query_context.h"

namespace weir {

/// In a subquery, a call of this function stands for a value of the query around it, which is called a parameter. Its
/// `column` is the parameter's number.
inline constexpr std::string_view parameter_function = "OUTER VALUE";

bool reads_parameters(const Expr& expr);

/// The values of the parameters for which a subquery is asked.
struct ParameterValues {
  std::vector<SqlType> types;
  /// Makes a plan whose first leaves are the parameters, with one row for each distinct combination. It is called only
  /// if needed.
  std::function<LogicalNode()> plan;
};

/// Turns a subquery that reads parameters into a plan that gives its rows for all parameter values at once. The plan
/// has the subquery's leaves, and then the parameters. It may also have rows for values that were not asked for.
///
/// If `WHERE` equates each parameter with an expression of the subquery, that expression replaces the parameter.
/// Otherwise the rows are joined with the parameter values. Every later step keeps the rows of different values apart.
LogicalNode decorrelated(LogicalNode subquery, const ParameterValues& values, QueryMode mode, Span span);

}  // namespace weir
