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

  /// `reopen` fails while anyone holds the result.
  std::shared_ptr<rocksdb::DB> get() const;

  /// Returns once the batch is synced.
  void write(rocksdb::WriteBatch& batch);

  /// If the database cannot be opened for writing, this throws and leaves it open for reading.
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
  /// This file records how much of the log has been synced. It is not synced itself, so it may be behind the log.
  std::filesystem::path mark_path_;

  mutable std::mutex mutex_;
  std::unique_ptr<rocksdb::RandomRWFile> mark_;
  std::shared_ptr<rocksdb::DB> db_;
};

}  // namespace weir
