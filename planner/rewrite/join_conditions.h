#pragma once

#include "planner/plan/expr.h"

namespace weir {

/// Returns conjuncts that are equivalent to `conditions`, in forms from which a join can take its keys. An equality
/// that is in every branch of an `OR` is factored out, and `IS NOT DISTINCT FROM` becomes one call.
std::vector<Expr> with_keys_exposed(std::vector<Expr> conditions);

}  // namespace weir
