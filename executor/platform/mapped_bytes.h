#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace weir {

/// A part of a file that is read where the kernel has it, with no copy.
///
/// If the file is truncated meanwhile, touching a lost page would end the process with SIGBUS. A handler puts zeros
/// there instead. Another program can also change the bytes at any time. So a reader must stay within bounds whatever
/// it finds, and must not trust what it has read until it has asked `has_lost_pages` and looked at the file again.
class MappedBytes {
 public:
  /// Returns null if the file cannot be mapped, and it must then be read.
  static std::unique_ptr<MappedBytes> map(int descriptor, uint64_t offset, size_t size);

  /// A slot that tells the SIGBUS handler about one mapped range.
  struct Guard;

  MappedBytes(Guard& guard, std::string_view bytes) : guard_(guard), bytes_(bytes) {}
  MappedBytes(const MappedBytes&) = delete;
  MappedBytes& operator=(const MappedBytes&) = delete;
  ~MappedBytes();

  std::string_view bytes() const { return bytes_; }
  bool has_lost_pages() const;

 private:
  Guard& guard_;
  std::string_view bytes_;
};

}  // namespace weir
