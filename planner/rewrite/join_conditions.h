#pragma once

#include "planner/plan/expr.h"

namespace weir {

/// Returns conjuncts that say what `conditions` say, in forms that a join can find its keys in. An equality that every
/// branch of an `OR` has is taken out of it, and `IS NOT DISTINCT FROM` becomes one call.
std::vector<Expr> with_keys_exposed(std::vector<Expr> conditions);

}  // namespace weir
