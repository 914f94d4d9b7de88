#pragma once

#include <functional>

#include "parser/ast.h"

namespace weir {

using ExprVisitor = std::function<void(const ast::Expr&)>;

/// Visits the expressions directly inside `expr`. It does not enter the query of a subquery.
void for_each_part(const ast::Expr& expr, const ExprVisitor& visit);
/// Whether `test` holds for `expr`, or for a part of it at any depth.
bool any_part(const ast::Expr& expr, const std::function<bool(const ast::Expr&)>& test);

/// Whether `expr` contains a call with `OVER`, outside any subquery.
bool has_over(const ast::Expr& expr);
/// Computes the value for `Query::height`. The heights of the queries inside `query` must already be set.
size_t height_of(const ast::Query& query);

}  // namespace weir
