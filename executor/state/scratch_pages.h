#pragma once

#include <utility>

#include "executor/column/byte_codec.h"
#include "executor/platform/scratch_file.h"

namespace weir {

/// Records that are written to the scratch file once, a page at a time, and then read in order. For one thread.
class ScratchPages {
 public:
  ScratchPages(std::shared_ptr<ScratchFile> file, size_t page_bytes)
      : written_(std::move(file)), page_bytes_(page_bytes) {}

  /// Records are appended to this. Call `end_record` after each.
  ByteWriter& out() { return page_; }
  void end_record() {
    if (page_.bytes().size() >= page_bytes_) write_page();
  }
  /// Frees the memory of the last page. No record may follow.
  void finish() {
    write_page();
    // Assigning to a string would keep its memory.
    static_cast<void>(page_.take());
  }

  /// Returns the next page, which holds whole records and is valid until the next call. After the last it is empty.
  std::string_view next_page() {
    if (pages_read_ == pages_.size()) return page_read_ = std::exchange(page_, {}).take();
    const auto [size, checksum] = pages_[pages_read_++];
    page_read_.resize(size);
    written_.read(std::exchange(bytes_read_, bytes_read_ + size), page_read_);
    if (hash_bytes(page_read_) != checksum) throw written_.file().damage();
    return page_read_;
  }

 private:
  void write_page() {
    if (page_.bytes().empty()) return;
    written_.append(page_.bytes());
    pages_.emplace_back(page_.bytes().size(), hash_bytes(page_.bytes()));
    page_.clear();
  }

  ScratchBytes written_;
  size_t page_bytes_;
  /// The size and checksum of each page in `written_`.
  std::vector<std::pair<size_t, uint64_t>> pages_;
  ByteWriter page_;

  size_t pages_read_ = 0;
  size_t bytes_read_ = 0;
  std::string page_read_;
};

}  // namespace weir
