#include "executor/state/state_store.h"

#include <spdlog/spdlog.h>

#include <thread>
#include <utility>

#include "parser/user_error.h"

namespace weir {

void StateStore::note_failed_eviction(const UserError& cause, size_t bytes) {
  const std::lock_guard lock(eviction_mutex_);
  failed_eviction_ = {cause, std::max(bytes, failed_eviction_ ? failed_eviction_->bytes : 0)};
  const auto now = std::chrono::steady_clock::now();
  if (now < next_warning_) return;
  next_warning_ = now + std::chrono::hours{1};
  spdlog::warn("state beyond --memory cannot go to disk, and stays in memory: {}", cause.what());
}

void StateStore::check_can_grow() {
  // A brief failure of the disk should stop nothing.
  constexpr size_t tolerated_bytes = size_t{32} << 20U;
  if (std::max(resident_bytes(), tolerated_bytes) - tolerated_bytes <= memory_bytes()) return;
  const std::lock_guard lock(eviction_mutex_);
  if (!failed_eviction_) return;
  if (std::chrono::steady_clock::now() >= next_disk_trial_) {
    try {
      for_reading();
      scratch_->check_room_for(failed_eviction_->bytes);
      return failed_eviction_.reset();
    } catch (const UserError& cause) {
      failed_eviction_->cause = cause;
      next_disk_trial_ = std::chrono::steady_clock::now() + std::chrono::seconds{1};
    }
  }
  throw UserError(ErrorCode::disk_full,
                  fmt::format("state has outgrown --memory and cannot go to disk: {}", failed_eviction_->cause.what()));
}

void StateStore::queue(std::vector<StoreBatch> batches) {
  const std::lock_guard lock(discards_mutex_);
  if (!discards_.empty()) queued_.emplace_back().push_back(std::exchange(discards_, {}));
  if (!batches.empty()) queued_.push_back(std::move(batches));
  has_queued_ = !queued_.empty();
}

void StateStore::write_queued() {
  cut_bytes_ = 0;
  for (; !queued_.empty(); queued_.pop_front()) store_->write(queued_.front());
  has_queued_ = false;
}

Store& StateStore::for_reading() {
  if (has_queued_) {
    const std::lock_guard lock(mutex_);
    write_queued();
  }
  return *store_;
}

Store& StateStore::for_reading_patiently() {
  constexpr Duration pause = std::chrono::milliseconds{200};
  for (Duration waited{}; has_queued_ && waited < patience_ && !is_writable(); waited += pause)
    std::this_thread::sleep_for(pause);
  return for_reading();
}

void StateStore::write(std::vector<StoreBatch> batches) {
  std::unique_lock lock(mutex_);
  thawed_.wait(lock, [this] { return !is_frozen_; });
  try {
    queue({});
    write_queued();
    // Tables have keys of their own, so they can sort and write them side by side.
    lock.unlock();
    if (!batches.empty()) store_->write(batches);
  } catch (...) {
    if (!lock.owns_lock()) lock.lock();
    queued_.push_back(std::move(batches));
    has_queued_ = true;
    cut_bytes_ = 0;
    throw;
  }
}

bool StateStore::is_writable() {
  try {
    for_reading();
    return true;
  } catch (const UserError&) {
    return false;
  }
}

void StateStore::discard(std::string_view prefix) {
  const std::lock_guard lock(discards_mutex_);
  discards_.add(StoreBatch::Op::erase_prefix, prefix);
}

void StateStore::begin_cut() {
  const std::lock_guard lock(mutex_);
  is_frozen_ = true;
  cut_bytes_ = 0;
  queue({});
}

void StateStore::add_to_cut(StoreBatch batch) {
  std::unique_lock lock(mutex_);
  if (cut_bytes_ == 0) queued_.emplace_back();
  cut_bytes_ += batch.bytes();
  queued_.back().push_back(std::move(batch));
  has_queued_ = true;
  if (cut_bytes_ < bytes_at_once()) return;
  lock.unlock();
  // A failure is met again when the cut is used.
  is_writable();
}

void StateStore::end_cut() {
  const std::lock_guard lock(mutex_);
  is_frozen_ = false;
  thawed_.notify_all();
}

}  // namespace weir
