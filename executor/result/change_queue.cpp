#include "executor/result/change_queue.h"

#include <utility>

namespace weir {

std::optional<ChangeQueue::Item> ChangeQueue::take() {
  const std::lock_guard lock(mutex_);
  is_waited_on_ = items_.empty();
  if (items_.empty()) return std::nullopt;
  auto [item, bytes] = std::move(items_.front());
  items_.pop_front();
  bytes_ -= bytes;
  return std::move(item);
}

bool ChangeQueue::is_following() {
  const std::lock_guard lock(mutex_);
  return is_following_;
}

void ChangeQueue::add(Item item, size_t bytes, std::unique_lock<std::mutex>& lock) {
  items_.emplace_back(std::move(item), bytes);
  bytes_ += bytes;
  const bool wakes = std::exchange(is_waited_on_, false);
  lock.unlock();
  if (wakes) wake_();
}

void ChangeQueue::clear() {
  items_.clear();
  bytes_ = 0;
}

void ChangeQueue::restart(Snapshot snapshot) {
  std::unique_lock lock(mutex_);
  clear();
  is_following_ = true;
  add(std::move(snapshot), 0, lock);
}

void ChangeQueue::push(const ChangeSetPtr& changes, size_t bytes, bool is_short_of_memory) {
  std::unique_lock lock(mutex_);
  if (!is_following_) return;
  const size_t most_bytes = is_short_of_memory ? std::min(most_bytes_, size_t{256} << 10U) : most_bytes_;
  // One large change is not held against a reader that has had no time to take it.
  const bool only_the_oldest_is_large = !items_.empty() && bytes_ - items_.front().second + bytes <= most_bytes;
  if (bytes_ == 0 || only_the_oldest_is_large) return add(changes, bytes, lock);
  lock.unlock();
  fall_behind();
}

void ChangeQueue::fall_behind() {
  std::unique_lock lock(mutex_);
  if (!std::exchange(is_following_, false)) return;
  clear();
  add(FellBehind{}, 0, lock);
}

void ChangeQueue::close(const UserError& error) {
  std::unique_lock lock(mutex_);
  is_following_ = false;
  add(error, 0, lock);
}

}  // namespace weir
