#pragma once

#include <mutex>
#include <span>

#include "executor/storage/rocksdb_folder.h"

namespace weir {

/// The RocksDB instance under a log. It keeps other processes out of the data folder, and refuses to open with less
/// than it has synced. Thread-safe.
class LogDatabase {
 public:
  LogDatabase(const std::filesystem::path& data_folder, rocksdb::Env* env);

  const RocksdbFolder& folder() const { return folder_; }

  /// It cannot be reopened while the result is held.
  std::shared_ptr<rocksdb::DB> get() const;

  /// Returns once the batch is synced.
  void write(rocksdb::WriteBatch& batch);

  /// If it cannot be opened for writing, it is left open for reading.
  void reopen();

  /// Gives back the room of keys that were deleted from these ranges.
  void reclaim(std::span<const std::pair<std::string, std::string>> ranges);

 private:
  class FolderLock {
   public:
    explicit FolderLock(const RocksdbFolder& log);
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;
    ~FolderLock() { env_.UnlockFile(lock_).PermitUncheckedError(); }

   private:
    rocksdb::Env& env_;
    rocksdb::FileLock* lock_ = nullptr;
  };

  rocksdb::Options options() const;
  void open(bool for_writing);
  void check_against_mark();
  bool cut_torn_manifest(const UserError& failure);

  RocksdbFolder folder_;
  FolderLock lock_;
  /// Holds how far the log was known to be on disk. It is not synced, so it may be behind, but is never ahead.
  std::filesystem::path mark_path_;

  mutable std::mutex mutex_;
  std::unique_ptr<rocksdb::RandomRWFile> mark_;
  std::shared_ptr<rocksdb::DB> db_;
};

}  // namespace weir
