#pragma once

#include <filesystem>
#include <mutex>

namespace weir {

/// Room on the data folder's disk that is set aside in a file with no name. Deleting dropped rows needs a little
/// free space, and releasing the file gives that even when another program has filled the disk. Thread-safe.
class SpareRoom {
 public:
  /// Rows are refused while the disk has less than `reserved_bytes` free. If that is 0, nothing is set aside.
  SpareRoom(std::filesystem::path folder, uint64_t reserved_bytes)
      : folder_(std::move(folder)), reserved_bytes_(reserved_bytes) {}
  SpareRoom(const SpareRoom&) = delete;
  SpareRoom& operator=(const SpareRoom&) = delete;
  ~SpareRoom() { release(); }

  /// Sets the room aside, if the disk has plenty and its file system can.
  void take_if_plenty();
  void release_if_short();
  /// What the disk has free, without the room that is set aside.
  uint64_t free_bytes() const;

 private:
  void release();

  std::filesystem::path folder_;
  uint64_t reserved_bytes_;
  std::mutex mutex_;
  int file_ = -1;
};

}  // namespace weir
