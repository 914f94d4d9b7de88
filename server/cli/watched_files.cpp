#include "server/cli/watched_files.h"

#include <atomic>
#include <map>
#include <mutex>

namespace weir {
namespace {

namespace fs = std::filesystem;

class WatchedFile final : public InputFile {
 public:
  WatchedFile(std::unique_ptr<InputFile> file, client::ProgressBar& progress,
              std::atomic<uint64_t>* bytes_read = nullptr)
      : file_(std::move(file)), progress_(progress), bytes_read_(bytes_read) {}

  std::optional<uint64_t> size() const override { return file_->size(); }
  std::optional<FileStamp> stamp() const override { return file_->stamp(); }

  size_t read(uint64_t offset, std::span<char> into) override {
    const size_t count = file_->read(offset, into);
    advance(count);
    return count;
  }

  std::unique_ptr<MappedBytes> map(uint64_t offset, size_t size) override {
    std::unique_ptr<MappedBytes> mapped = file_->map(offset, size);
    if (mapped) advance(size);
    return mapped;
  }

 private:
  void advance(size_t bytes) {
    progress_.advance(bytes);
    if (bytes_read_ != nullptr) *bytes_read_ += bytes;
  }

  std::unique_ptr<InputFile> file_;
  client::ProgressBar& progress_;
  std::atomic<uint64_t>* bytes_read_;
};

class WatchedFiles final : public FileSystem {
 public:
  explicit WatchedFiles(client::ProgressBar& progress) : progress_(progress) {}

  /// Files are listed just before they are read, but may be opened one after another.
  std::vector<fs::path> list(const fs::path& pattern) const override {
    std::vector<fs::path> paths = files_->list(pattern);
    for (const fs::path& path : paths) {
      std::error_code error;
      const uint64_t size = fs::file_size(path, error);
      // If the last pass only sampled the file, what it left unread is still expected.
      const uint64_t more = std::min(bytes_read_of(path, size).exchange(0), size);
      progress_.expect(error ? std::nullopt : std::optional{more});
    }
    return paths;
  }

  std::unique_ptr<InputFile> open(const fs::path& path) const override {
    return std::make_unique<WatchedFile>(files_->open(path), progress_, &bytes_read_of(path, 0));
  }

  std::optional<FileStamp> stamp(const fs::path& path) const override { return files_->stamp(path); }

  bool has(const fs::path& path) const override { return files_->has(path); }
  std::unique_ptr<NewFile> create(const fs::path& path) const override { return files_->create(path); }
  void remove(const fs::path& path) const override { files_->remove(path); }

  /// A pipe may be silent for long, or be the keyboard, so it gets no bar.
  std::unique_ptr<InputFile> standard_input() const override {
    std::unique_ptr<InputFile> file = files_->standard_input();
    if (!file->size()) return file;
    progress_.expect(file->size());
    return std::make_unique<WatchedFile>(std::move(file), progress_);
  }

 private:
  /// How much of a file has been read since it was last listed. A file that is new here starts at `first`.
  std::atomic<uint64_t>& bytes_read_of(const fs::path& path, uint64_t first) const {
    const std::lock_guard lock(mutex_);
    return bytes_read_.try_emplace(path, first).first->second;
  }

  mutable std::mutex mutex_;
  mutable std::map<fs::path, std::atomic<uint64_t>> bytes_read_;
  std::shared_ptr<FileSystem> files_ = local_file_system();
  client::ProgressBar& progress_;
};

}  // namespace

std::unique_ptr<InputFile> watched(std::unique_ptr<InputFile> file, client::ProgressBar& progress) {
  return std::make_unique<WatchedFile>(std::move(file), progress);
}

std::shared_ptr<FileSystem> watched_files(client::ProgressBar& progress) {
  return std::make_shared<WatchedFiles>(progress);
}

}  // namespace weir
