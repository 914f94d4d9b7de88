#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

/// Whether a condition on `NOW()` takes rows out of this view or sink, or out of a view that it reads.
bool lets_rows_go(const CatalogEntry& entry);

/// Whether the rows come to an end, because all input does and no condition follows the clock.
bool comes_to_an_end(const LogicalNode& rows);
bool comes_to_an_end(const PhysicalPlan& plan);
bool comes_to_an_end(const StreamDefinition& stream);

/// Returns the expression for `NOW()` outside a condition in a continuous query. It gives the row's arrival time, as
/// `PROCTIME()` does.
Expr now_as_arrival();

/// Throws a UserError if any condition reads `now_as_arrival()`, directly or through columns. Such a condition would
/// not follow the clock, so a view and a `SELECT` would disagree.
void check_conditions_on_now(LogicalNode& root);

UserError cannot_follow_clock(std::string_view why, Span span, std::string_view remedy = {});

}  // namespace weir
