#pragma once

#include "executor/format/text_decoder.h"
#include "executor/platform/file_system.h"

namespace weir {

/// Reads unpacked text of any size a block at a time, on all cores.
class TextReader final : public PartitionReader {
 public:
  /// `schema` must outlive it. It is one of `readers` that share the memory for reading.
  TextReader(std::unique_ptr<InputFile> file, const InputSchema& schema, const std::string& name, size_t readers = 1);

  std::optional<DecodedRows> read(TaskRunner& runner) override;

 private:
  size_t next_block_bytes(size_t threads) const;
  /// Returns nothing if the file cannot be mapped.
  std::optional<DecodedRows> read_mapped(size_t more, TaskRunner& runner);
  UserError changed_file(std::string_view how) const;
  void keep_rest(size_t more);
  size_t read_side_by_side(std::span<char> space, TaskRunner& runner) const;

  std::unique_ptr<InputFile> file_;
  std::string name_;
  TextDecoder decoder_;
  size_t readers_;
  bool may_map_;
  /// The last block that was mapped. The origins of its rows refer into it.
  std::unique_ptr<MappedBytes> mapped_;
  std::unique_ptr<char[]> buffer_;
  size_t capacity_ = 0;
  std::string_view rest_;
  uint64_t offset_ = 0;
};

}  // namespace weir
