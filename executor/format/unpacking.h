#pragma once

#include <string>
#include <string_view>

#include "executor/platform/file_system.h"

namespace weir {

/// A file's bytes as UTF-8.
struct UnpackedFile {
  /// Only one that needed no change has a size. A fault is thrown after all that came before it has been read.
  std::unique_ptr<InputFile> file;
  bool was_gzip = false;
};

/// Unpacks gzip, and converts UTF-16, which it detects, or else `encoding`, if that is not empty. It waits for a pipe's
/// first bytes. `name` is for errors, and is empty for a request.
UnpackedFile unpack(std::unique_ptr<InputFile> file, const std::string& encoding, const std::string& name);

bool is_gzip(std::string_view start);

/// The same for a whole body. Throws a UserError, having used little memory, if it comes to over `most_bytes`.
std::string unpack_body(std::string body, const std::string& encoding, size_t most_bytes);

/// `bytes` must outlive it.
std::unique_ptr<InputFile> file_of(std::string_view bytes);

}  // namespace weir
