#pragma once

#include "executor/engine/core.h"

namespace weir {

/// Each is a `ROW` named `sys.…`.
Schema system_table_schemas();

/// Whether the table counts streams' rows, so that files must have been read.
bool describes_streams(std::string_view table);

/// Gives batches some at a time, and then none. It and its result are for the coordinator.
std::function<std::vector<Batch>()> system_table_rows(std::string_view table, const Core& core);

}  // namespace weir
