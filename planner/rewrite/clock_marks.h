#pragma once

#include "planner/bind/query_context.h"

/// A `ClockFilter` drops the rows that fail its test. Where such rows must stay, each row gets a mark instead: a hidden
/// leaf that is TRUE while it passes. The mark comes from a left join of the rows with those of them that pass.
namespace weir {

/// Like `filtered`, but it also takes an `OR` of several tests on the clock.
LogicalNode filtered_with_marks(LogicalNode rows, Expr condition, QueryContext& context);

/// Whether the condition has an `OR` of several tests on the clock.
bool needs_marks(const Expr& condition);

/// `condition` is the `ON` of an outer join that has just been made. Each of its tests on the clock that cannot filter
/// an input is replaced by a mark on that input.
void mark_sides(LogicalNode& join, Expr& condition, QueryContext& context);

/// If `node` adds a mark, this returns the rows that it marks. Otherwise it returns null.
const LogicalNode* rows_under_mark(const LogicalNode& node);

}  // namespace weir
