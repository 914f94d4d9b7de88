#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "executor/platform/task_runner.h"
#include "executor/platform/work_queue.h"

namespace weir {

/// Returns how many cores this process may run on.
size_t usable_cores();

/// Threads for computing. A caller works on its own tasks too, so it counts as one of the threads, and
/// always makes progress however busy the others are.
class WorkerPool final : public TaskRunner {
 public:
  explicit WorkerPool(size_t threads, WorkQueue::Priority priority = WorkQueue::Priority::normal);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool() override;

  size_t threads() const override { return workers_.size() + 1; }
  void run(size_t count, const std::function<void(size_t)>& task) override;

 private:
  struct Job;

  void work(size_t thread);
  void withdraw(Job& job);

  std::mutex mutex_;
  std::condition_variable has_job_;
  std::condition_variable helper_left_;
  /// The jobs that may have tasks left.
  std::vector<Job*> jobs_;
  std::atomic<size_t> job_count_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> workers_;
};

}  // namespace weir
