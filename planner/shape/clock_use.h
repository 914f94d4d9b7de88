#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

/// Whether a condition on `NOW()` takes rows out of this view or sink, or out of a view that it reads.
bool lets_rows_go(const CatalogEntry& entry);

/// Whether the rows come to an end, because all input does and no condition follows the clock.
bool comes_to_an_end(const LogicalNode& rows);
bool comes_to_an_end(const PhysicalPlan& plan);
bool comes_to_an_end(const StreamDefinition& stream);

/// Stands for `NOW()` as a plain value of a continuous query. It is computed as `PROCTIME()` is.
Expr now_as_arrival();

/// Throws a UserError if any condition reads such a value, directly or through columns. In a `SELECT`, the same
/// condition would read the statement's start.
void check_conditions_on_now(LogicalNode& root);

UserError cannot_follow_clock(std::string_view why, Span span, std::string_view remedy = {});

}  // namespace weir
