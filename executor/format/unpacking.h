#pragma once

#include <string>
#include <string_view>

#include "executor/platform/file_system.h"
#include "planner/catalog/text_rules.h"

namespace weir {

/// A file's bytes, which are UTF-8 unless its format is a typed one.
struct UnpackedFile {
  /// It has a size only if its bytes needed no change. It throws a fault only after giving all bytes before the fault.
  std::unique_ptr<InputFile> file;
  bool was_packed = false;
  /// Parquet or Avro, if its first bytes or the rules say so.
  FormatKind format = FormatKind::detect;
};

/// Unpacks gzip and zstd, converts the encoding that a byte-order mark or the rules name, and takes out the
/// `'json.rows'`. It waits for a pipe's first bytes. `name` is for errors, and is empty for a request.
UnpackedFile unpack(std::unique_ptr<InputFile> file, const TextRules& rules, const std::string& name);

/// Whether a file with these first bytes is compressed or binary, and so can take far more memory than its size.
bool is_compact(std::string_view start);

/// Returns Parquet or Avro if a file with these first bytes has that format, and otherwise `detect`.
FormatKind typed_format_of(std::string_view start);

/// Does what `unpack` does for a request's body. Throws a UserError, having used little memory, if the result would be
/// over `most_bytes`.
std::string unpack_body(std::string body, const TextRules& rules, size_t most_bytes);

/// `bytes` must outlive it.
std::unique_ptr<InputFile> file_of(std::string_view bytes);

}  // namespace weir
