#pragma once

#include "planner/bind/expression_binder.h"

namespace weir {

/// Gives `expr` that type, if it is a parameter that has none yet.
void assume_type(const ast::Expr& expr, const SqlType& type);

/// Gives a type to each argument that is such a parameter: that of another argument, or the plainest that fits.
void infer_parameters(const ast::Call& call, const Signature& signature, const ExpressionBinder& binder);

/// Its value is a constant. One that still has no type is text.
Bound bind_parameter(ast::Parameter& parameter, Span span, const ExpressionBinder& binder);

/// For a place where only a literal can stand: the value, if `expr` is a parameter of that kind of type, or is cast to
/// it. While there is no value, this gives a harmless one.
const ast::Literal* parameter_as_literal(const ast::Expr& expr, const SqlType& type);

}  // namespace weir
