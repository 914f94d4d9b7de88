#pragma once

#include "planner/plan/logical_plan.h"

namespace weir {

/// If `conjunct` bounds the leaf `number`, which numbers the rows of `top`, this lowers the limit of `top` to that
/// bound. Returns whether the limit then says all that the conjunct does.
bool take_as_limit(TopN& top, size_t number, const Expr& conjunct);

/// A `TopN` rewrites a key's whole list at each change. This replaces those that got no limit, at any depth.
void store_unlimited_numbering(LogicalNode& node);

}  // namespace weir
