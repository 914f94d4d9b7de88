#pragma once

#include "executor/connector/postgres/remote_table.h"

// A trigger or a rule can make a statement succeed without doing what it says. A sink uses these to notice that. They
// cover a table together with its partitions and the tables that inherit from it.

namespace weir::postgres {

bool has_triggers_or_rules(Connection& connection, const RemoteTable& table);

/// Returns a counter that grows by one for each row that the connection's transaction inserts. It also counts a row
/// that a trigger redirects to an inheriting table, which the `INSERT` itself does not report.
size_t count_insertions(Connection& connection, const RemoteTable& table);

/// `change` is a noun, such as `deletion`.
Obstacle thwarted_by_trigger(const RemoteTable& table, std::string_view change);

}  // namespace weir::postgres
