#pragma once

#include "planner/plan/logical_plan.h"

namespace weir {

/// The two side by side, with no condition yet. `join` says which rows it preserves.
LogicalNode joined_rows(LogicalNode left, LogicalNode right, Join join);

/// Works out a join's keys, kind and shape from its conditions and its inputs. Its leaves stay as they are.
void settle_join(LogicalNode& node);

/// Whether a watermark tells how far the times in that leaf have come.
bool follows_watermark(const Shape& shape, size_t leaf);

/// Whether `keys` fix the value of each of these leaves.
bool equates_all(std::span<const Expr> keys, std::span<const size_t> leaves);
/// The input whose leaves alone `expr` reads, if it reads any.
std::optional<size_t> side_of(const Expr& expr, const LogicalNode& join);

/// Such an expression over that input's own leaves.
Expr over_side(Expr expr, const LogicalNode& join, size_t side);

}  // namespace weir
