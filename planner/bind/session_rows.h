#pragma once

#include "planner/bind/query_context.h"

namespace weir {

/// Gives each row its session, for a `SESSION` in `FROM` that no aggregate takes the place of. `shape` has the window's
/// columns.
LogicalNode session_rows(LogicalNode input, const AssignWindows& assign, Shape shape, Timing timing,
                         QueryContext& context);

/// In a query that groups its sessions, `WHERE` chooses the rows that make them up. If `rows` have just been given
/// their sessions, this tests the parts of `where` that do not read those beforehand. It returns the other parts.
std::optional<Expr> filter_before_sessions(LogicalNode& rows, Expr where);

/// A session that loses a row can split, which only its rows can tell. So this stores them below such an aggregate, and
/// makes that group them by their sessions.
void store_session_rows(LogicalNode& input, Aggregate& aggregate);

}  // namespace weir
