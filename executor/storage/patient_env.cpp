#include "executor/storage/patient_env.h"

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <memory>
#include <string>
#include <system_error>
#include <thread>

namespace weir {
namespace {

/// RocksDB keeps only the text of an error number.
bool is_shortage(const rocksdb::IOStatus& status) {
  return status.IsIOError() && std::ranges::any_of(std::array{EMFILE, ENFILE, ENOMEM}, [&](int number) {
           return status.ToString().ends_with(std::generic_category().message(number));
         });
}

rocksdb::IOStatus marked(rocksdb::IOStatus status) {
  if (is_shortage(status)) status.SetRetryable(true);
  return status;
}

class PatientFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  PatientFileSystem() : FileSystemWrapper(Default()) {}

  const char* Name() const override { return "PatientFileSystem"; }

  rocksdb::IOStatus NewRandomAccessFile(const std::string& name, const rocksdb::FileOptions& options,
                                        std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                                        rocksdb::IODebugContext* debug) override {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes{5};
    while (true) {
      rocksdb::IOStatus status = target()->NewRandomAccessFile(name, options, file, debug);
      if (!is_shortage(status) || std::chrono::steady_clock::now() > deadline) return marked(std::move(status));
      std::this_thread::sleep_for(std::chrono::milliseconds{50});
    }
  }

  rocksdb::IOStatus NewWritableFile(const std::string& name, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    return marked(target()->NewWritableFile(name, options, file, debug));
  }

  rocksdb::IOStatus NewDirectory(const std::string& name, const rocksdb::IOOptions& options,
                                 std::unique_ptr<rocksdb::FSDirectory>* folder,
                                 rocksdb::IODebugContext* debug) override {
    return marked(target()->NewDirectory(name, options, folder, debug));
  }
};

}  // namespace

rocksdb::Env& patient_env() {
  // RocksDB's threads may use it until the process ends.
  static rocksdb::Env* const env = rocksdb::NewCompositeEnv(std::make_shared<PatientFileSystem>()).release();
  return *env;
}

}  // namespace weir
