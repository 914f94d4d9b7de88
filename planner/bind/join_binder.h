#pragma once

#include "planner/plan/logical_plan.h"

namespace weir {

/// Makes a join of `left` and `right`, with the conditions and the preserved sides that `join` has.
LogicalNode joined_rows(LogicalNode left, LogicalNode right, Join join);

/// Works out a join's keys, kind and shape from its conditions and its inputs. Its leaves stay as they are.
void settle_join(LogicalNode& node);

/// Whether a watermark tracks the times in `leaf`.
bool follows_watermark(const Shape& shape, size_t leaf);

/// Whether each of `leaves` is among `keys`, directly or widened to a larger integer type.
bool equates_all(std::span<const Expr> keys, std::span<const size_t> leaves);
/// Returns 0 if `expr` reads only the join's left input, and 1 if only the right. Returns nothing for both or neither.
std::optional<size_t> side_of(const Expr& expr, const LogicalNode& join);

/// Renumbers an expression that reads one side of `join`, so that it can be computed on that input.
Expr over_side(Expr expr, const LogicalNode& join, size_t side);

}  // namespace weir
