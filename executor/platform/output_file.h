#pragma once

#include <filesystem>
#include <string_view>

namespace weir {

/// A file that is open for writing. Failures are UserErrors that name it.
class OutputFile {
 public:
  /// Creates it and its folders if they are missing, so that a power cut leaves them.
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(uint64_t offset, std::string_view bytes);
  void sync();
  /// Renames it, so that a power cut leaves the new name.
  void move_to(std::filesystem::path path);
  /// To `size`, if it is longer.
  bool try_to_cut(uint64_t size);
  /// Until it is closed. Returns false if another holds it.
  bool try_to_lock();

  /// Whether its path no longer leads to it.
  bool has_moved() const;

 private:
  void check(bool has_worked) const;

  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace weir
