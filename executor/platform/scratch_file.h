#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "parser/user_error.h"

namespace weir {

/// Disk space for data that need not outlive the process. It is one file with no name, which is made when it is first
/// needed, and which any number of `ScratchBytes` share. Thread-safe. Failures are UserErrors with the code `storage`.
class ScratchFile {
 public:
  explicit ScratchFile(std::filesystem::path folder) : folder_(std::move(folder)) {}
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  /// If the last write has failed, this tries a small one, and throws if that fails too.
  void check_writable();
  /// Throws unless the file can take this many more bytes. It finds that out by writing them, so it can be slow.
  void check_room_for(size_t bytes);
  /// The error for bytes that were not read back as they were written.
  UserError damage() const { return failure("it is damaged"); }

 private:
  friend class ScratchBytes;

  /// The file is handed out in slots of this size. The part of a slot that was never written takes no room.
  static constexpr size_t slot_bytes = size_t{64} << 10U;
  using Slot = uint32_t;

  UserError failure(std::string_view cause) const;
  UserError failed_write();
  Slot take_slot();
  void give_back(std::span<const Slot> slots);
  void write(size_t offset, std::string_view bytes);
  void read(size_t offset, std::span<char> bytes) const;

  std::filesystem::path folder_;
  std::atomic<bool> has_failed_ = false;

  std::mutex mutex_;
  int descriptor_ = -1;
  Slot slot_count_ = 0;
  /// Free slots that still take room on the disk, and so are quick to write again; and free slots that take none.
  std::vector<Slot> kept_slots_;
  std::vector<Slot> empty_slots_;
};

/// Bytes in a `ScratchFile`, which grow at their end. Several threads may read them while none appends.
class ScratchBytes {
 public:
  explicit ScratchBytes(std::shared_ptr<ScratchFile> file) : file_(std::move(file)) {}
  ScratchBytes(const ScratchBytes&) = delete;
  ScratchBytes& operator=(const ScratchBytes&) = delete;
  ~ScratchBytes() { file_->give_back(slots_); }

  const ScratchFile& file() const { return *file_; }
  size_t size() const { return size_; }

  /// If it throws, the size stays as it was.
  void append(std::string_view bytes);
  /// Fills `bytes` with those from `offset` on.
  void read(size_t offset, std::span<char> bytes) const;

 private:
  size_t place_of(size_t offset) const;
  size_t adjacent_bytes(size_t offset, size_t most) const;

  std::shared_ptr<ScratchFile> file_;
  std::vector<ScratchFile::Slot> slots_;
  size_t size_ = 0;
};

}  // namespace weir
