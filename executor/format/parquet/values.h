#pragma once

#include "executor/format/parquet/encodings.h"
#include "executor/format/parquet/layout.h"

namespace weir::parquet {

/// Converts stored values to the column's type, and writes them to `out` from the row `first` on. Throws `BrokenBytes`
/// for a value that the type cannot hold.
void convert_values(const RawValues& raw, const StoredColumn& column, const InputSchema& schema, Column& out,
                    Row first);

/// Returns a chunk's least and greatest value, if the file has them and converting to Weir's type keeps their order.
std::optional<std::pair<Value, Value>> bounds_of(const Chunk& chunk, const StoredColumn& column,
                                                 const InputSchema& schema);

}  // namespace weir::parquet
