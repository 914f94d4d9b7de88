#pragma once

#include "executor/connector/postgres/remote_table.h"

namespace weir::postgres {

/// Returns the sink's columns that the table lacks. Throws an `Obstacle` if the table would alter or merge the sink's
/// rows. With `must_fit_every_row`, it also throws if the table could refuse a row.
std::vector<size_t> check_fit(Connection& connection, const RemoteTable& table, const SinkDefinition& sink,
                              bool must_fit_every_row);

/// The statement that makes a table which fits.
std::string creation_sql(const TableName& name, const SinkDefinition& sink, int server_version);

}  // namespace weir::postgres
