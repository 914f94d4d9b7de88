#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "executor/platform/cancellation.h"

namespace weir {

/// Threads for work that may block. They start as they are needed, and take tasks in order.
class WorkQueue {
 public:
  enum class Priority : uint8_t { normal, low };

  explicit WorkQueue(size_t most_threads, Priority priority = Priority::normal)
      : most_threads_(most_threads), priority_(priority) {}
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  ~WorkQueue() { stop(); }

  /// `task` must not throw. Tasks that are posted after `stop` has returned are dropped.
  void post(std::function<void()> task) { add(tasks_, std::move(task)); }

  template <class Work>
  std::future<std::invoke_result_t<Work>> start(Work work) {
    const auto task = std::make_shared<std::packaged_task<std::invoke_result_t<Work>()>>(std::move(work));
    auto result = task->get_future();
    post([task] { (*task)(); });
    return result;
  }

  /// Runs `work` on the queue, and waits for its result. On one of the queue's own threads, it runs `work` at once. If
  /// `cancellation` is cancelled before the work has begun, it throws the reason.
  template <class Work>
  std::invoke_result_t<Work> call(Work work, const Cancellation* cancellation = nullptr) {
    if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
      wait_for_task(tasks_, std::ref(work), cancellation);
    } else {
      std::optional<std::invoke_result_t<Work>> result;
      wait_for_task(
          tasks_, [&] { result.emplace(work()); }, cancellation);
      return std::move(result).value();
    }
  }
  /// Like `call`, for short work that must not hold up the other tasks, however often it comes. While other tasks are
  /// waiting, such work gets about a fifth of the time.
  void call_in_spare_time(const std::function<void()>& work, const Cancellation* cancellation) {
    wait_for_task(spare_tasks_, work, cancellation);
  }

  /// The same as `call`, for a queue with one thread and work that takes microseconds. If that thread is idle, the
  /// caller stands in for it, because waking it would take longer than the work.
  void call_briefly(const std::function<void()>& work, const Cancellation* cancellation);

  bool is_current() const { return current == this; }
  /// For a queue with one thread: how long its present task has been running.
  std::chrono::steady_clock::duration busy_for() const;

  /// Returns when all tasks have run, also those that they post.
  void stop();

 private:
  using Tasks = std::deque<std::function<void()>>;

  void add(Tasks& tasks, std::function<void()> task);
  void wait_for_task(Tasks& tasks, const std::function<void()>& work, const Cancellation* cancellation);
  void call_a_thread();
  void work();

  static inline thread_local const WorkQueue* current = nullptr;

  size_t most_threads_;
  Priority priority_;
  mutable std::mutex mutex_;
  std::condition_variable has_task_;
  std::condition_variable has_stopped_;
  Tasks tasks_;
  Tasks spare_tasks_;
  /// How much time the spare tasks may take before the next of the others.
  std::chrono::steady_clock::duration spare_time_{};
  std::optional<std::chrono::steady_clock::time_point> busy_since_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  size_t running_ = 0;
  /// Whether a thread has been woken and has not yet taken a task. That thread wakes the next, so a burst of short
  /// tasks wakes only a few.
  bool is_called_ = false;
  bool stopping_ = false;
  /// Held by the caller that stands in for the thread, which takes no task while `has_stand_in_` is set.
  std::mutex stand_in_mutex_;
  bool has_stand_in_ = false;
};

}  // namespace weir
