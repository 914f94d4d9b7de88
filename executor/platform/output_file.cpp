#include "executor/platform/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "parser/user_error.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

bool sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const bool has_synced = descriptor >= 0 && fsync(descriptor) == 0;
  if (descriptor >= 0) close(descriptor);
  return has_synced;
}

bool make_folder(const fs::path& folder) {
  return access(folder.c_str(), F_OK) == 0 ||
         (make_folder(folder.parent_path()) && mkdir(folder.c_str(), 0777) == 0 && sync_folder(folder.parent_path()));
}

}  // namespace

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  check(make_folder(path_.parent_path()));
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
  check(descriptor_ >= 0);
  sync_folder(path_.parent_path());
}

OutputFile::~OutputFile() { close(descriptor_); }

void OutputFile::check(bool has_worked) const {
  if (!has_worked)
    throw UserError(ErrorCode::io,
                    fmt::format("cannot write '{}': {}", path_.string(), std::system_category().message(errno)));
}

void OutputFile::write(uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    check(count > 0);
    offset += static_cast<size_t>(count);
    bytes.remove_prefix(static_cast<size_t>(count));
  }
}

void OutputFile::sync() { check(fdatasync(descriptor_) == 0); }

void OutputFile::move_to(fs::path path) {
  const fs::path old = std::exchange(path_, std::move(path));
  check(rename(old.c_str(), path_.c_str()) == 0 && sync_folder(path_.parent_path()));
}

bool OutputFile::try_to_cut(uint64_t size) {
  const auto length = static_cast<off_t>(size);
  return lseek(descriptor_, 0, SEEK_END) <= length || ftruncate(descriptor_, length) == 0;
}

bool OutputFile::has_moved() const {
  struct stat own {};
  struct stat named {};
  return fstat(descriptor_, &own) != 0 || stat(path_.c_str(), &named) != 0 || own.st_ino != named.st_ino ||
         own.st_dev != named.st_dev;
}

bool OutputFile::try_to_lock() { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

}  // namespace weir
