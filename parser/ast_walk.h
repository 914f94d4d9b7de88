#pragma once

#include <functional>

#include "parser/ast.h"

namespace weir {

using ExprVisitor = std::function<void(const ast::Expr&)>;

/// The expressions directly inside `expr`. Those of a subquery's own query are not among them.
void for_each_part(const ast::Expr& expr, const ExprVisitor& visit);
/// Whether `test` holds for `expr`, or for a part of it at any depth.
bool any_part(const ast::Expr& expr, const std::function<bool(const ast::Expr&)>& test);

/// What `Query::height` must be. The queries inside it already have theirs.
size_t height_of(const ast::Query& query);

}  // namespace weir
