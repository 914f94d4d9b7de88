#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/plan/logical_plan.h"

namespace weir {

/// `order` is that of the frame's window.
Frame bind_frame(const ast::Frame& frame, std::span<const Ranking> order, const ExpressionBinder& binder);
/// How far back a `RANGE` over rising timestamps starts, if that is a fixed length.
std::optional<Duration> fixed_reach_of(const ast::Frame& frame, std::span<const Ranking> order);

/// Binds a call with `OVER` that is not an aggregate.
PositionCall bind_position_call(const ast::Call& call, const ExpressionBinder& binder);

}  // namespace weir
