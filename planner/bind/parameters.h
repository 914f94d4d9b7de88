#pragma once

#include "planner/bind/expression_binder.h"

namespace weir {

/// If `expr` is a parameter with no type yet, gives it `type`.
void assume_type(const ast::Expr& expr, const SqlType& type);

/// Gives a type to each argument that is a parameter without one. It takes the first likely type that `signature`
/// accepts.
void infer_parameters(const ast::Call& call, const Signature& signature, const ExpressionBinder& binder);

/// Binds a parameter as a constant. A parameter that still has no type becomes a `STRING`.
Bound bind_parameter(ast::Parameter& parameter, Span span, const ExpressionBinder& binder);

/// Lets a parameter stand where only a literal can, as after `LIMIT`. `type` says whether an interval or a number is
/// needed. Returns null unless `expr` is such a parameter and is not NULL. While a statement is only described, the
/// value is a dummy.
const ast::Literal* parameter_as_literal(const ast::Expr& expr, const SqlType& type);

}  // namespace weir
