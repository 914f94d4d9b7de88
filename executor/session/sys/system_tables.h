#pragma once

#include <functional>

#include "executor/column/batch.h"

namespace weir {
namespace sys {
struct Sources;
}

/// Returns one field for each system table. The field has the table's name, and its type is a `ROW` of the table's
/// columns.
Schema system_table_schemas();

/// Whether the table counts streams' rows. Streams over files must then be read first.
bool describes_streams(std::string_view table);

/// Whether only the apply thread may call `system_table_rows` and its result.
bool needs_registry(std::string_view table);

/// Returns a function that gives the table's rows a few batches at a time, and no batches at the end.
std::function<std::vector<Batch>()> system_table_rows(std::string_view table, const sys::Sources& sources);

}  // namespace weir
