#pragma once

#include "planner/plan/logical_plan.h"

namespace weir {

/// If `conjunct` puts an upper bound on the leaf `number`, the row number of `top`, this lowers the limit of `top` to
/// match. Returns whether the limit makes the conjunct unnecessary.
bool take_as_limit(TopN& top, size_t number, const Expr& conjunct);

/// Replaces each `TopN` that has no limit and no expiry with a `StoredOver`, because a `TopN` rewrites a key's whole
/// list at each change.
void store_unlimited_numbering(LogicalNode& node);

}  // namespace weir
