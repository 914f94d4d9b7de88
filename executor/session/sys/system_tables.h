#pragma once

#include <functional>

#include "executor/column/batch.h"

namespace weir {
namespace sys {
struct Sources;
}

/// Each is a `ROW` named `sys.…`.
Schema system_table_schemas();

/// Whether the table counts streams' rows, so that files must have been read.
bool describes_streams(std::string_view table);

/// Whether only the apply thread may call `system_table_rows` and its result.
bool needs_registry(std::string_view table);

/// Gives batches some at a time, and then none.
std::function<std::vector<Batch>()> system_table_rows(std::string_view table, const sys::Sources& sources);

}  // namespace weir
