#pragma once

#include "planner/plan/logical_plan.h"

/// Finds what rows are ordered by, where the steps that they have passed through have hidden it.
namespace weir {

/// Returns the shape that the rows would have if each condition on `NOW()` were an ordinary one, as it is in a
/// `SELECT`. Ties and ordered aggregates go by this shape, so that a view and a `SELECT` agree.
Shape shape_without_clock(const LogicalNode& rows);

/// Returns the leaf that holds the rows' event time. If a projection has left that out, it gets a hidden last leaf for
/// it. The rows of a join have the event time of its first table that has one and is never padded with NULLs.
std::optional<size_t> reveal_event_time(LogicalNode& rows);

}  // namespace weir
