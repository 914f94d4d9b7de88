#include "executor/platform/work_queue.h"

#include <algorithm>

namespace weir {

void WorkQueue::post(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (stopping_ && running_ == 0) return;
  tasks_.push_back(std::move(task));
  if (tasks_.size() > idle_ && threads_.size() < most_threads_ && !stopping_) {
    threads_.emplace_back([this] { work(); });
    ++running_;
  }
  has_task_.notify_one();
}

bool WorkQueue::is_own_thread() {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(threads_,
                             [](const std::thread& thread) { return thread.get_id() == std::this_thread::get_id(); });
}

void WorkQueue::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_;
    has_task_.wait(lock, [this] { return stopping_ || !tasks_.empty(); });
    --idle_;
    if (tasks_.empty()) break;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
  }
  if (--running_ == 0) has_stopped_.notify_all();
}

void WorkQueue::stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  has_task_.notify_all();
  has_stopped_.wait(lock, [this] { return running_ == 0; });
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

}  // namespace weir
