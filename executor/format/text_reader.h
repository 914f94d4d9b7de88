#pragma once

#include "executor/format/text_decoder.h"
#include "executor/platform/file_system.h"

namespace weir {

/// Reads a file of any size a block at a time, on all cores. It may be packed, or in another encoding.
class TextReader {
 public:
  /// `schema` must outlive it. It is one of `readers` that share the memory for reading.
  TextReader(std::unique_ptr<InputFile> file, const InputSchema& schema, const std::string& name, size_t readers = 1);

  /// The next rows, perhaps none; nothing at the end. Their origins are valid until the next call.
  std::optional<DecodedRows> read(TaskRunner& runner);

 private:
  void keep_rest(size_t more);
  size_t read_side_by_side(std::span<char> space, TaskRunner& runner) const;

  std::unique_ptr<InputFile> file_;
  TextDecoder decoder_;
  size_t readers_;
  std::unique_ptr<char[]> buffer_;
  size_t capacity_ = 0;
  std::string_view rest_;
  uint64_t offset_ = 0;
};

}  // namespace weir
