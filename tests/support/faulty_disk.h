#pragma once

#include <rocksdb/env.h>

#include <atomic>
#include <mutex>
#include <random>

namespace weir::test {

/// The real file system, with writes that fail and power cuts. It loses the contents of files, but not their names.
class FaultyDisk final : public rocksdb::EnvWrapper {
 public:
  enum class Fault : uint8_t { one_failure, power_cut };

  FaultyDisk() : EnvWrapper(Default()) {}
  ~FaultyDisk() override;

  /// Lets `count` more writes and syncs pass. The next one fails, and after a power cut so do all that follow.
  void fail_at(int64_t count, Fault fault);
  bool has_failed() const { return countdown_ < 0; }

  /// Once no file is open: drops or tears what was not synced, and works again.
  void reboot(std::mt19937& random);

  rocksdb::Status NewWritableFile(const std::string& name, std::unique_ptr<rocksdb::WritableFile>* file,
                                  const rocksdb::EnvOptions& options) override;
  rocksdb::Status GetFreeSpace(const std::string& path, uint64_t* bytes) override;

  std::atomic<uint64_t> free_bytes = UINT64_MAX;

 private:
  class File;
  /// By descriptor, so that it follows the file through renames and links.
  struct Written {
    int descriptor = -1;
    std::atomic<int64_t> synced_bytes = 0;
  };

  rocksdb::Status next_operation();

  std::atomic<int64_t> countdown_ = INT64_MAX;
  std::atomic<Fault> fault_ = Fault::one_failure;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Written>> written_;
};

}  // namespace weir::test
