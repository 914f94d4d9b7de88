#include "tests/support/faulty_disk.h"

#include <fcntl.h>
#include <unistd.h>

namespace weir::test {

class FaultyDisk::File final : public rocksdb::WritableFileWrapper {
 public:
  File(std::unique_ptr<WritableFile> file, FaultyDisk& disk, std::shared_ptr<Written> written)
      : WritableFileWrapper(file.get()), file_(std::move(file)), disk_(disk), written_(std::move(written)) {}

  rocksdb::Status Append(const rocksdb::Slice& data, const rocksdb::DataVerificationInfo& /*info*/) override {
    return Append(data);
  }

  rocksdb::Status Append(const rocksdb::Slice& data) override {
    const rocksdb::Status status = disk_.next_operation();
    return status.ok() ? file_->Append(data) : status;
  }

  rocksdb::Status Fsync() override { return Sync(); }

  rocksdb::Status Sync() override {
    rocksdb::Status status = disk_.next_operation();
    if (status.ok()) written_->synced_bytes = lseek(written_->descriptor, 0, SEEK_END);
    return status;
  }

 private:
  std::unique_ptr<WritableFile> file_;
  FaultyDisk& disk_;
  std::shared_ptr<Written> written_;
};

FaultyDisk::~FaultyDisk() {
  for (const auto& file : written_) close(file->descriptor);
}

void FaultyDisk::fail_at(int64_t count, Fault fault) {
  fault_ = fault;
  countdown_ = count;
}

rocksdb::Status FaultyDisk::next_operation() {
  const int64_t left = countdown_--;
  return left == 0 || (left < 0 && fault_ == Fault::power_cut) ? rocksdb::Status::IOError("the disk has failed")
                                                               : rocksdb::Status::OK();
}

void FaultyDisk::reboot(std::mt19937& random) {
  for (const auto& file : written_) {
    const int64_t synced = file->synced_bytes;
    const int64_t kept = std::uniform_int_distribution<int64_t>(
        0, std::max<int64_t>(0, lseek(file->descriptor, 0, SEEK_END) - synced))(random);
    // A torn write has its length, but only some of its contents.
    const bool has_worked = ftruncate(file->descriptor, synced + kept / 2) == 0 &&
                            (random() % 2 == 0 || ftruncate(file->descriptor, synced + kept) == 0);
    if (!has_worked) throw std::runtime_error("cannot cut a file");
    close(file->descriptor);
  }
  written_.clear();
  countdown_ = INT64_MAX;
}

rocksdb::Status FaultyDisk::NewWritableFile(const std::string& name, std::unique_ptr<rocksdb::WritableFile>* file,
                                            const rocksdb::EnvOptions& options) {
  rocksdb::Status status = target()->NewWritableFile(name, file, options);
  if (!status.ok()) return status;
  const std::lock_guard lock(mutex_);
  const auto& written = written_.emplace_back(std::make_shared<Written>());
  written->descriptor = open(name.c_str(), O_WRONLY | O_CLOEXEC);
  *file = std::make_unique<File>(std::move(*file), *this, written);
  return status;
}

rocksdb::Status FaultyDisk::GetFreeSpace(const std::string& /*path*/, uint64_t* bytes) {
  *bytes = free_bytes;
  return rocksdb::Status::OK();
}

}  // namespace weir::test
