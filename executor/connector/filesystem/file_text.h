#pragma once

#include "executor/connector/filesystem/file_set.h"
#include "executor/format/unpacking.h"
#include "planner/catalog/text_rules.h"

namespace weir {

/// The unpacked text of one followed file, at any offset. A plain file is read as it is at that moment, wherever it
/// has been moved. A packed one is read from its start again each time that an offset goes back. For one thread.
class FileText {
 public:
  /// Thrown by the constructor or a later read if `name` no longer leads to the file. The next `FileTracker::look`
  /// finds it again.
  struct Moved {};

  /// `files` must outlive it. Throws a UserError if the file cannot be opened.
  FileText(const FileSet& files, std::string name, const FileStamp& stamp, const TextRules& rules);

  /// Returns `size` bytes, or fewer at the end of the file. The text is followed by `text_padding`, and is valid until
  /// the next call.
  std::string_view at(uint64_t offset, size_t size);
  uint64_t length();
  /// Whether the file is Parquet or Avro and not text. Such a file is read through `reopened`.
  bool is_typed() const { return weir::is_typed(format_); }
  UnpackedFile reopened() const;
  /// Frees the buffer of a plain file that stays open between reads.
  void release_memory() { std::string().swap(buffer_); }

  bool is_plain() const { return file_->size().has_value(); }
  /// Whether reading has reached the end of a complete archive, which cannot grow.
  bool is_whole() const { return was_packed_ && has_ended_ && !fault_; }
  /// Why a packed file ended early. It may be still being written.
  const std::optional<std::string>& fault() const { return fault_; }

 private:
  void open();
  void read_up_to(uint64_t offset, uint64_t end);

  const FileSet& files_;
  std::string name_;
  FileStamp stamp_;
  const TextRules& rules_;
  std::unique_ptr<InputFile> file_;
  bool was_packed_ = false;
  FormatKind format_ = FormatKind::detect;

  /// The first `size_` bytes of the buffer are the text from the offset `start_` on.
  std::string buffer_;
  uint64_t start_ = 0;
  size_t size_ = 0;
  bool has_ended_ = false;
  std::optional<std::string> fault_;
};

}  // namespace weir
