#include "executor/dataflow/worker_pool.h"

#include <sched.h>

#include <chrono>
#include <exception>

namespace weir {
namespace {

/// The stages of an epoch follow each other sooner than a sleeping thread wakes, so a thread first waits awake.
template <class Condition>
void spin_briefly_until(Condition is_met) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds{200};
  while (!is_met() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

}  // namespace

size_t usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return static_cast<size_t>(CPU_COUNT(&cores));
  return std::max(1U, std::thread::hardware_concurrency());
}

struct WorkerPool::Job {
  size_t count;
  const std::function<void(size_t)>& task;
  std::atomic<size_t> next = 0;
  /// Changed under the pool's mutex.
  std::atomic<size_t> helpers = 0;
  std::atomic_flag failed{};
  std::exception_ptr failure{};

  void run_tasks() {
    try {
      for (size_t i = next++; i < count; i = next++) task(i);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  }
};

WorkerPool::WorkerPool(size_t threads) {
  for (size_t i = 1; i < threads; ++i) workers_.emplace_back([this] { work(); });
}

WorkerPool::~WorkerPool() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  has_job_.notify_all();
}

void WorkerPool::withdraw(Job& job) {
  std::erase(jobs_, &job);
  job_count_ = jobs_.size();
}

void WorkerPool::work() {
  while (true) {
    spin_briefly_until([this] { return job_count_ > 0; });
    std::unique_lock lock(mutex_);
    has_job_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
    Job& job = *jobs_.front();
    ++job.helpers;
    lock.unlock();
    job.run_tasks();
    lock.lock();
    withdraw(job);
    if (--job.helpers == 0) helper_left_.notify_all();
  }
}

void WorkerPool::run(size_t count, const std::function<void(size_t)>& task) {
  if (count <= 1 || workers_.empty()) return InlineRunner().run(count, task);
  Job job{count, task};
  std::unique_lock lock(mutex_);
  jobs_.push_back(&job);
  job_count_ = jobs_.size();
  lock.unlock();
  has_job_.notify_all();

  job.run_tasks();
  spin_briefly_until([&job] { return job.helpers == 0; });
  lock.lock();
  withdraw(job);
  helper_left_.wait(lock, [&job] { return job.helpers == 0; });
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace weir
