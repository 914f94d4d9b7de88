#pragma once

#include <functional>

#include "planner/plan/logical_plan.h"

namespace weir {

using ExprEditor = std::function<void(Expr&)>;

/// Each calls `edit` on every expression that its first argument holds.
void for_each_expr(AggregateCall& call, const ExprEditor& edit);
void for_each_expr(PositionCall& call, const ExprEditor& edit);
void for_each_expr(Frame& frame, const ExprEditor& edit);
/// For a `Join`, this visits only `conditions`, since the keys are derived from those.
void for_each_expr(Operation& operation, const ExprEditor& edit);

}  // namespace weir
