#pragma once

#include "executor/column/byte_codec.h"
#include "executor/column/column.h"

/// The stored form of columns, which docs/storage.md describes. Reading throws `DamagedRecord`.
namespace weir {

void write_column(ByteWriter& out, const Column& column);
ColumnPtr read_column(ByteReader& in, size_t size);

/// The bytes that a column counts for against `'retention.bytes'`. Writing it and reading it back does not change them.
uint64_t value_bytes(const Column& column);

}  // namespace weir
