#pragma once

#include "executor/format/decoded_rows.h"
#include "executor/format/format.h"
#include "executor/platform/file_system.h"

namespace weir {

/// Reads a file of any format, which may be packed or in another encoding. `schema` must outlive the reader, which is
/// one of `readers` that share the memory for reading.
std::unique_ptr<PartitionReader> read_file(std::unique_ptr<InputFile> file, const InputSchema& schema,
                                           const std::string& name, size_t readers = 1);

/// All rows of a request's unpacked body, which needs `text_padding`. Their origins refer into it.
DecodedRows decode_body(std::string_view body, const InputSchema& schema, const TextOptions& options,
                        TaskRunner& runner);

}  // namespace weir
