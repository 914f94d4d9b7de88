#pragma once

#include "executor/connector/postgres/remote_table.h"

namespace weir::postgres {

/// Returns the sink's columns that the table lacks. Throws an `Obstacle` if the table would alter or merge its rows, or
/// with `must_fit_every_row` if it could refuse one.
std::vector<size_t> check_fit(Connection& connection, const RemoteTable& table, const SinkDefinition& sink,
                              bool must_fit_every_row);

/// The statement that makes a table which fits.
std::string creation_sql(const TableName& name, const SinkDefinition& sink, int server_version);

}  // namespace weir::postgres
