#include "executor/storage/spare_room.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

namespace weir {

uint64_t SpareRoom::free_bytes() const {
  std::error_code ignored;
  return std::filesystem::space(folder_, ignored).available;
}

void SpareRoom::release() {
  if (file_ >= 0) close(std::exchange(file_, -1));
}

void SpareRoom::take_if_plenty() {
  const std::lock_guard lock(mutex_);
  if (file_ >= 0 || reserved_bytes_ == 0 || free_bytes() < 2 * reserved_bytes_) return;
  file_ = open(folder_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file_ >= 0 && fallocate(file_, 0, 0, static_cast<off_t>(reserved_bytes_ / 2)) != 0) release();
}

void SpareRoom::release_if_short() {
  const std::lock_guard lock(mutex_);
  if (file_ >= 0 && free_bytes() < reserved_bytes_ / 2) release();
}

}  // namespace weir
