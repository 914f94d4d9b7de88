#pragma once

#include "planner/bind/query_context.h"

namespace weir {

/// Assigns each row to its session, for a `SESSION` in `FROM` that no aggregate replaces. `shape` has the window's
/// columns.
LogicalNode session_rows(LogicalNode input, const AssignWindows& assign, Shape shape, Timing timing,
                         QueryContext& context);

/// In a query that groups by sessions, `WHERE` chooses the rows that form the sessions. So if `rows` is an
/// `AssignSessions`, this moves below it the conjuncts of `where` that read only its input. Returns the remaining
/// conjuncts.
std::optional<Expr> filter_before_sessions(LogicalNode& rows, Expr where);

/// Puts an `AssignSessions` below a session aggregate whose input can retract, and groups by its sessions. A session
/// that loses a row can split, and only its stored rows show where.
void store_session_rows(LogicalNode& input, Aggregate& aggregate);

}  // namespace weir
