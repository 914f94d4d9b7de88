#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/plan/logical_plan.h"

namespace weir {

/// `order` is the `ORDER BY` of the frame's window.
Frame bind_frame(const ast::Frame& frame, std::span<const Ranking> order, const ExpressionBinder& binder);
/// Returns how far back a `RANGE` frame over a timestamp starts, if that is a fixed length of time.
std::optional<Duration> fixed_reach_of(const ast::Frame& frame, std::span<const Ranking> order);

/// Binds a call with `OVER` that is not an aggregate.
PositionCall bind_position_call(const ast::Call& call, const ExpressionBinder& binder);

}  // namespace weir
