#pragma once

#include "planner/bind/expression_binder.h"

namespace weir {

/// Binds the operators that stand for several calls: comparisons of rows, such as `(a, b) IN ((1, 2), (3, 4))`, and
/// adding an interval that has both months and shorter units. Returns nothing for any other call.
std::optional<Expr> bind_compound(const ast::Call& call, const ExpressionBinder& binder);

}  // namespace weir
