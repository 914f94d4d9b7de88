#include "executor/platform/file_system.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <glob.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "executor/platform/output_file.h"
#include "executor/platform/random_name.h"
#include "parser/user_error.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

UserError cannot_read(const fs::path& path, std::error_code error = {errno, std::system_category()}) {
  return {ErrorCode::io, fmt::format("cannot read '{}': {}", path.string(), error.message())};
}

std::optional<FileStamp> stamp_of(const struct stat& status) {
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  return FileStamp{{status.st_dev, status.st_ino},
                   static_cast<uint64_t>(status.st_size),
                   status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

class LocalFile final : public InputFile {
 public:
  LocalFile(int descriptor, fs::path path) : descriptor_(descriptor), path_(std::move(path)) {
    if (descriptor_ < 0) throw cannot_read(path_);
    struct stat status {};
    if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) && lseek(descriptor_, 0, SEEK_CUR) == 0) {
      size_ = static_cast<uint64_t>(status.st_size);
    }
  }
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override { close(descriptor_); }

  std::optional<uint64_t> size() const override { return size_; }

  std::optional<FileStamp> stamp() const override {
    struct stat status {};
    return fstat(descriptor_, &status) == 0 ? stamp_of(status) : std::nullopt;
  }

  size_t read(uint64_t offset, std::span<char> into) override {
    size_t total = 0;
    while (total < into.size() && (size_ || total == 0 || has_more())) {
      const ssize_t count =
          size_ ? pread(descriptor_, &into[total], into.size() - total, static_cast<off_t>(offset + total))
                : ::read(descriptor_, &into[total], into.size() - total);
      if (count == 0) break;
      if (count < 0 && errno != EINTR) throw cannot_read(path_);
      total += static_cast<size_t>(std::max<ssize_t>(count, 0));
    }
    return total;
  }

  std::unique_ptr<MappedBytes> map(uint64_t offset, size_t size) override {
    return MappedBytes::map(descriptor_, offset, size);
  }

 private:
  /// Waits a millisecond, so that a fast writer fills large blocks and a slow one is not held up.
  bool has_more() const {
    pollfd request{descriptor_, POLLIN, 0};
    return poll(&request, 1, 1) > 0;
  }

  int descriptor_;
  fs::path path_;
  std::optional<uint64_t> size_;
};

class SharedFile final : public InputFile {
 public:
  explicit SharedFile(std::shared_ptr<InputFile> file) : file_(std::move(file)) {}

  std::optional<uint64_t> size() const override { return file_->size(); }
  size_t read(uint64_t offset, std::span<char> into) override { return file_->read(offset, into); }

 private:
  std::shared_ptr<InputFile> file_;
};

std::vector<fs::path> expand_glob(const fs::path& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> guard(&found, globfree);
  if (glob(pattern.c_str(), 0, nullptr, &found) != 0) {
    throw UserError(ErrorCode::io, fmt::format("no file matches '{}'", pattern.string()));
  }
  return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

void collect(const fs::path& path, std::vector<fs::path>& files) {
  if (!fs::is_directory(path)) {
    files.push_back(path);
    return;
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    const char first = entry.path().filename().string()[0];
    const bool linked_folder = entry.is_symlink() && entry.is_directory();
    if (first != '.' && first != '_' && !linked_folder) collect(entry.path(), files);
  }
}

/// It is written under a hidden name in the same folder.
class LocalNewFile final : public NewFile {
 public:
  explicit LocalNewFile(fs::path path)
      : path_(std::move(path)), hidden_(path_.parent_path() / (".weir-" + random_name())), file_(hidden_) {
    std::error_code missing;
    if (const fs::file_status old = fs::status(path_, missing); !missing)
      fs::permissions(hidden_, old.permissions(), missing);
  }
  LocalNewFile(const LocalNewFile&) = delete;
  LocalNewFile& operator=(const LocalNewFile&) = delete;
  ~LocalNewFile() override { unlink(hidden_.c_str()); }

  void append(std::string_view bytes) override { file_.write(std::exchange(size_, size_ + bytes.size()), bytes); }

  void commit() override {
    file_.sync();
    file_.move_to(path_);
  }

 private:
  fs::path path_;
  fs::path hidden_;
  OutputFile file_;
  uint64_t size_ = 0;
};

using Steps = std::span<const std::string>;

bool is_listed_at(Steps pattern, Steps path) {
  const auto is_hidden = [](const std::string& name) { return name.starts_with('.') || name.starts_with('_'); };
  if (pattern.empty()) return std::ranges::none_of(path, is_hidden);
  if (path.empty()) return false;
  if (pattern[0] == "**")
    return is_listed_at(pattern.subspan(1), path) || (!is_hidden(path[0]) && is_listed_at(pattern, path.subspan(1)));
  return (pattern[0] == path[0] || fnmatch(pattern[0].c_str(), path[0].c_str(), FNM_PERIOD) == 0) &&
         is_listed_at(pattern.subspan(1), path.subspan(1));
}

std::vector<std::string> steps_of(const fs::path& path) {
  std::vector<std::string> steps(path.begin(), path.end());
  std::erase(steps, "");
  return steps;
}

class LocalFileSystem final : public FileSystem {
 public:
  std::vector<fs::path> list(const fs::path& pattern) const override try {
    std::vector<fs::path> files;
    if (fs::exists(pattern)) {
      collect(pattern, files);
    } else if (const size_t any_depth = pattern.native().find("/**"); any_depth != std::string::npos) {
      for (const fs::path& folder : expand_glob(pattern.native().substr(0, any_depth + 1))) collect(folder, files);
      std::erase_if(files, [&pattern](const fs::path& file) { return !is_listed_for(pattern, file); });
      if (files.empty()) throw UserError(ErrorCode::io, fmt::format("no file matches '{}'", pattern.string()));
    } else if (pattern.string().find_first_of("*?[") != std::string::npos) {
      for (const fs::path& match : expand_glob(pattern)) collect(match, files);
    } else {
      throw cannot_read(pattern, std::make_error_code(std::errc::no_such_file_or_directory));
    }
    std::ranges::sort(files, {}, [](const fs::path& file) { return file.native(); });
    return files;
  } catch (const fs::filesystem_error& error) {
    throw cannot_read(error.path1(), error.code());
  }

  std::unique_ptr<InputFile> open(const fs::path& path) const override {
    return std::make_unique<LocalFile>(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
  }

  std::unique_ptr<InputFile> standard_input() const override {
    return std::make_unique<LocalFile>(dup(STDIN_FILENO), "standard input");
  }

  std::optional<FileStamp> stamp(const fs::path& path) const override {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 ? stamp_of(status) : std::nullopt;
  }

  bool has(const fs::path& path) const override { return access(path.c_str(), F_OK) == 0; }

  std::unique_ptr<NewFile> create(const fs::path& path) const override {
    if (has(path) && !stamp(path))
      throw UserError(ErrorCode::io, fmt::format("cannot replace '{}', which is no ordinary file", path.string()));
    std::error_code error;
    const fs::path target = fs::weakly_canonical(path, error);
    return std::make_unique<LocalNewFile>(error ? path : target);
  }

  void remove(const fs::path& path) const override {
    if (std::error_code error; !fs::remove(path, error) && error)
      throw UserError(ErrorCode::io, fmt::format("cannot delete '{}': {}", path.string(), error.message()));
  }
};

}  // namespace

bool is_listed_for(const std::string& pattern, const std::string& path) {
  return is_listed_at(steps_of(pattern), steps_of(path));
}

std::string local_path(const std::string& path) {
  constexpr std::string_view scheme = "file://";
  return path.starts_with(scheme) ? path.substr(scheme.size()) : path;
}

std::shared_ptr<FileSystem> local_file_system() { return std::make_shared<LocalFileSystem>(); }

std::unique_ptr<InputFile> shared_file(std::shared_ptr<InputFile> file) {
  return std::make_unique<SharedFile>(std::move(file));
}

std::unique_ptr<InputFile> spool(InputFile& pipe) {
  const auto failure = [] {
    return UserError(ErrorCode::io,
                     "cannot keep the input in a temporary file: " + std::system_category().message(errno));
  };
  std::error_code ignored;
  std::string path = fs::temp_directory_path(ignored) / "weir-XXXXXX";
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fdopen(mkostemp(path.data(), O_CLOEXEC), "w+"), std::fclose);
  if (!file) throw failure();
  unlink(path.c_str());
  std::vector<char> block(size_t{1} << 20U);
  while (const size_t count = pipe.read(static_cast<uint64_t>(std::ftell(file.get())), block)) {
    if (std::fwrite(block.data(), 1, count, file.get()) != count) throw failure();
  }
  if (std::fflush(file.get()) != 0 || lseek(fileno(file.get()), 0, SEEK_SET) != 0) throw failure();
  return std::make_unique<LocalFile>(dup(fileno(file.get())), path);
}

}  // namespace weir
