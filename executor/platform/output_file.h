#pragma once

#include <filesystem>
#include <string_view>

namespace weir {

/// A file that is open for writing. Failures are UserErrors that name it.
class OutputFile {
 public:
  /// Creates the file and its folders if they are missing, and syncs them so that they survive a power cut.
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(uint64_t offset, std::string_view bytes);
  void sync();
  /// Renames the file. The new name survives a power cut.
  void move_to(std::filesystem::path path);
  /// Truncates the file to `size`, if it is longer. Returns false if that fails.
  bool try_to_cut(uint64_t size);
  /// Locks the file until it is closed. Returns false if someone else holds the lock.
  bool try_to_lock();

  /// Whether the path no longer leads to this file.
  bool has_moved() const;

 private:
  void check(bool has_worked) const;

  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace weir
