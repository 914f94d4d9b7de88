#pragma once

#include "executor/column/byte_codec.h"
#include "executor/column/column.h"

/// The stored form of columns, which docs/storage.md describes. Reading throws `DamagedRecord`.
namespace weir {

void write_column(ByteWriter& out, const Column& column);
ColumnPtr read_column(ByteReader& in, size_t size);

/// What its values count for against a stream's cap. It is the same for a column that was read back.
uint64_t value_bytes(const Column& column);

}  // namespace weir
