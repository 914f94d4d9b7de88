#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace weir {

/// Threads for work that may block. They start as they are needed, and take tasks in order.
class WorkQueue {
 public:
  explicit WorkQueue(size_t most_threads) : most_threads_(most_threads) {}
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  ~WorkQueue() { stop(); }

  /// `task` must not throw. After `stop` it is dropped.
  void post(std::function<void()> task);

  template <class Work>
  std::future<std::invoke_result_t<Work>> start(Work work) {
    const auto task = std::make_shared<std::packaged_task<std::invoke_result_t<Work>()>>(std::move(work));
    auto result = task->get_future();
    post([task] { (*task)(); });
    return result;
  }

  /// Runs `work` here and waits for its result. From one of the queue's own threads, runs it at once.
  template <class Work>
  std::invoke_result_t<Work> call(Work work) {
    return is_own_thread() ? work() : start(std::move(work)).get();
  }

  /// Returns when all tasks have run, also those that they post.
  void stop();

 private:
  bool is_own_thread();
  void work();

  size_t most_threads_;
  std::mutex mutex_;
  std::condition_variable has_task_;
  std::condition_variable has_stopped_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  size_t running_ = 0;
  bool stopping_ = false;
};

}  // namespace weir
