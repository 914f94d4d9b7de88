#include "server/cli/watched_files.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

class WatchedFile final : public InputFile {
 public:
  WatchedFile(std::unique_ptr<InputFile> file, client::ProgressBar& progress)
      : file_(std::move(file)), progress_(progress) {}

  std::optional<uint64_t> size() const override { return file_->size(); }
  std::optional<FileStamp> stamp() const override { return file_->stamp(); }

  size_t read(uint64_t offset, std::span<char> into) override {
    const size_t count = file_->read(offset, into);
    progress_.advance(count);
    return count;
  }

 private:
  std::unique_ptr<InputFile> file_;
  client::ProgressBar& progress_;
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
      progress_.expect(error ? std::nullopt : std::optional{size});
    }
    return paths;
  }

  std::unique_ptr<InputFile> open(const fs::path& path) const override {
    return std::make_unique<WatchedFile>(files_->open(path), progress_);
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
