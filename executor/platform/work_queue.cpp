#include "executor/platform/work_queue.h"

#include <absl/cleanup/cleanup.h>
#include <pthread.h>

#include <atomic>
#include <utility>

#include "executor/platform/thread_priority.h"

namespace weir {

namespace {

/// The passes over a plan recurse, and the system's usual stack can be too small for the tallest plan that is allowed.
void ask_for_large_stacks() {
  constexpr size_t stack_bytes = size_t{64} << 20U;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

}  // namespace

void WorkQueue::add(Tasks& tasks, std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (stopping_ && running_ == 0) return;
  tasks.push_back(std::move(task));
  call_a_thread();
}

void WorkQueue::call_a_thread() {
  if (is_called_) return;
  if (idle_ > 0) {
    is_called_ = true;
    has_task_.notify_one();
  } else if (threads_.size() < most_threads_ && !stopping_) {
    try {
      ask_for_large_stacks();
      threads_.emplace_back([this] { work(); });
      is_called_ = true;
      ++running_;
    } catch (const std::system_error&) {
      // While the system gives no more threads, those that there are do the work.
      if (threads_.empty()) throw;
    }
  }
}

void WorkQueue::wait_for_task(Tasks& tasks, const std::function<void()>& work, const Cancellation* cancellation) {
  if (is_current()) return work();
  const auto is_taken = std::make_shared<std::atomic<bool>>(false);
  auto task = std::make_shared<std::packaged_task<void()>>(std::cref(work));
  std::future<void> done = task->get_future();
  add(tasks, [is_taken, task = std::move(task)] {
    if (!is_taken->exchange(true)) (*task)();
  });
  while (cancellation != nullptr && done.wait_for(std::chrono::milliseconds{50}) == std::future_status::timeout) {
    if (cancellation->is_cancelled() && !is_taken->exchange(true)) cancellation->check();
  }
  done.get();
}

void WorkQueue::call_briefly(const std::function<void()>& work, const Cancellation* cancellation) {
  if (is_current()) return work();
  std::unique_lock standing_in(stand_in_mutex_);
  std::unique_lock lock(mutex_);
  if (idle_ == 0 || !tasks_.empty() || !spare_tasks_.empty() || stopping_) {
    lock.unlock();
    standing_in.unlock();
    return wait_for_task(tasks_, work, cancellation);
  }
  has_stand_in_ = true;
  lock.unlock();
  const absl::Cleanup step_down = [this, own = std::exchange(current, this)] {
    current = own;
    const std::lock_guard ending(mutex_);
    has_stand_in_ = false;
    if (!tasks_.empty() || !spare_tasks_.empty() || stopping_) call_a_thread();
  };
  work();
}

std::chrono::steady_clock::duration WorkQueue::busy_for() const {
  const std::lock_guard lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  return now - busy_since_.value_or(now);
}

void WorkQueue::work() {
  current = this;
  if (priority_ == Priority::low) lower_thread_priority();
  std::unique_lock lock(mutex_);
  is_called_ = false;
  while (!tasks_.empty() || !spare_tasks_.empty() || !stopping_ || has_stand_in_) {
    if ((tasks_.empty() && spare_tasks_.empty()) || has_stand_in_) {
      ++idle_;
      has_task_.wait(lock);
      --idle_;
      is_called_ = false;
      continue;
    }
    const bool is_spare = !spare_tasks_.empty() && (tasks_.empty() || spare_time_.count() > 0);
    Tasks& tasks = is_spare ? spare_tasks_ : tasks_;
    std::function<void()> task = std::move(tasks.front());
    tasks.pop_front();
    if (!tasks_.empty() || !spare_tasks_.empty()) call_a_thread();
    const auto start = busy_since_.emplace(std::chrono::steady_clock::now());
    lock.unlock();
    task();
    task = nullptr;
    const auto took = std::chrono::steady_clock::now() - start;
    lock.lock();
    busy_since_.reset();
    spare_time_ = is_spare ? spare_time_ - took : took / 4;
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
