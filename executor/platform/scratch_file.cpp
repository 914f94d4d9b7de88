#include "executor/platform/scratch_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace weir {

ScratchFile::~ScratchFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

UserError ScratchFile::failure(std::string_view cause) const {
  return {ErrorCode::storage, fmt::format("the spilled state in '{}': {}", folder_.string(), cause)};
}

UserError ScratchFile::failed_write() {
  has_failed_ = true;
  return failure(std::system_category().message(errno));
}

void ScratchFile::check_writable() {
  if (has_failed_.exchange(false)) check_room_for(slot_bytes);
}

void ScratchFile::check_room_for(size_t bytes) {
  // A trial that must fail should not fill the disk first.
  std::error_code ignored;
  if (std::filesystem::space(folder_, ignored).available < bytes) {
    errno = ENOSPC;
    throw failed_write();
  }
  const std::string zeros(slot_bytes, '\0');
  for (ScratchBytes trial({std::shared_ptr<void>(), this}); trial.size() < bytes;) trial.append(zeros);
}

ScratchFile::Slot ScratchFile::take_slot() {
  const std::lock_guard lock(mutex_);
  if (descriptor_ < 0) {
    std::string path = folder_ / "weir-scratch-XXXXXX";
    descriptor_ = mkostemp(path.data(), O_CLOEXEC | O_NOATIME);
    if (descriptor_ < 0) throw failed_write();
    unlink(path.c_str());
  }
  std::vector<Slot>& free_slots = kept_slots_.empty() ? empty_slots_ : kept_slots_;
  if (free_slots.empty()) return slot_count_++;
  const Slot slot = free_slots.back();
  free_slots.pop_back();
  return slot;
}

void ScratchFile::give_back(std::span<const Slot> slots) {
  constexpr size_t least_kept = 64;
  if (slots.empty()) return;
  const std::lock_guard lock(mutex_);
  // They are taken from the back, so the next owner gets them in order.
  kept_slots_.insert(kept_slots_.end(), slots.rbegin(), slots.rend());
  const size_t used = slot_count_ - kept_slots_.size() - empty_slots_.size();
  if (kept_slots_.size() <= least_kept + used / 2) return;
  std::ranges::sort(kept_slots_, std::greater{});
  for (auto first = kept_slots_.rbegin(); first != kept_slots_.rend();) {
    const auto gap = std::adjacent_find(first, kept_slots_.rend(), [](Slot a, Slot b) { return a + 1 != b; });
    const auto end = gap == kept_slots_.rend() ? gap : gap + 1;
    // A file system that cannot do this keeps the room until the process ends.
    fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(*first * slot_bytes),
              (end - first) * static_cast<off_t>(slot_bytes));
    first = end;
  }
  empty_slots_.insert(empty_slots_.end(), kept_slots_.begin(), kept_slots_.end());
  kept_slots_.clear();
}

void ScratchFile::write(size_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count <= 0) throw failed_write();
    offset += static_cast<size_t>(count);
    bytes.remove_prefix(static_cast<size_t>(count));
  }
}

void ScratchFile::read(size_t offset, std::span<char> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count <= 0) throw count == 0 ? damage() : failure(std::system_category().message(errno));
    offset += static_cast<size_t>(count);
    bytes = bytes.subspan(static_cast<size_t>(count));
  }
}

size_t ScratchBytes::place_of(size_t offset) const {
  return slots_[offset / ScratchFile::slot_bytes] * ScratchFile::slot_bytes + offset % ScratchFile::slot_bytes;
}

/// How many of the `most` bytes from `offset` on lie next to each other in the file.
size_t ScratchBytes::adjacent_bytes(size_t offset, size_t most) const {
  size_t count = ScratchFile::slot_bytes - offset % ScratchFile::slot_bytes;
  while (count < most && place_of(offset + count) == place_of(offset) + count) count += ScratchFile::slot_bytes;
  return std::min(count, most);
}

void ScratchBytes::append(std::string_view bytes) {
  while (slots_.size() * ScratchFile::slot_bytes < size_ + bytes.size()) slots_.push_back(file_->take_slot());
  for (size_t done = 0, count = 0; done < bytes.size(); done += count) {
    count = adjacent_bytes(size_ + done, bytes.size() - done);
    file_->write(place_of(size_ + done), bytes.substr(done, count));
  }
  size_ += bytes.size();
}

void ScratchBytes::read(size_t offset, std::span<char> bytes) const {
  if (offset + bytes.size() > size_) throw file_->damage();
  for (size_t done = 0, count = 0; done < bytes.size(); done += count) {
    count = adjacent_bytes(offset + done, bytes.size() - done);
    file_->read(place_of(offset + done), bytes.subspan(done, count));
  }
}

}  // namespace weir
