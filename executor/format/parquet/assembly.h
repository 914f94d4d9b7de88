#pragma once

#include "executor/format/parquet/chunk_reader.h"

namespace weir::parquet {

/// Puts an array or a map together for each of `rows` rows, from the entries of all columns inside it. Throws
/// `BrokenBytes`.
Column assembled(const Node& collection, std::span<const Entries> columns, size_t rows, const Limits& limits);

}  // namespace weir::parquet
