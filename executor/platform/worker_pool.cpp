#include "executor/platform/worker_pool.h"

#include <sched.h>

#include <chrono>
#include <exception>
#include <optional>

#include "executor/platform/thread_priority.h"
#include "executor/platform/wait_scope.h"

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

/// Each thread has a share of the tasks, and takes from the far end of another's only when its own is done. So the same
/// thread gets the same part of one stage and the next, which is still in its cache.
struct WorkerPool::Job {
  struct alignas(64) Share {
    /// The first task that is left in the low half, and the end in the high one.
    std::atomic<uint64_t> left;

    std::optional<size_t> take(bool from_front) {
      uint64_t range = left.load();
      while (range % half < range / half) {
        if (left.compare_exchange_weak(range, from_front ? range + 1 : range - half))
          return from_front ? range % half : range / half - 1;
      }
      return std::nullopt;
    }
  };
  static constexpr uint64_t half = uint64_t{1} << 32U;

  Job(size_t count, size_t threads, const std::function<void(size_t)>& work) : task(work), shares(threads) {
    for (size_t i = 0; i < threads; ++i) shares[i].left = count * i / threads + count * (i + 1) / threads * half;
  }

  void run_tasks(size_t thread) {
    const WaitScope waits(stop);
    try {
      for (size_t step = 0; step < shares.size(); ++step) {
        while (const auto index = shares[(thread + step) % shares.size()].take(step == 0)) task(*index);
      }
    } catch (...) {
      for (Share& share : shares) share.left = 0;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  }

  const std::function<void(size_t)>& task;
  const std::stop_token stop = WaitScope::token();
  std::vector<Share> shares;
  /// Changed under the pool's mutex.
  std::atomic<size_t> helpers = 0;
  std::atomic_flag failed{};
  std::exception_ptr failure{};
};

WorkerPool::WorkerPool(size_t threads, WorkQueue::Priority priority) {
  for (size_t i = 1; i < threads; ++i) {
    workers_.emplace_back([this, i, priority] {
      if (priority == WorkQueue::Priority::low) lower_thread_priority();
      work(i);
    });
  }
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

void WorkerPool::work(size_t thread) {
  while (true) {
    spin_briefly_until([this] { return job_count_ > 0; });
    std::unique_lock lock(mutex_);
    has_job_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
    Job& job = *jobs_.front();
    ++job.helpers;
    lock.unlock();
    job.run_tasks(thread);
    lock.lock();
    withdraw(job);
    if (--job.helpers == 0) helper_left_.notify_all();
  }
}

void WorkerPool::run(size_t count, const std::function<void(size_t)>& task) {
  if (count <= 1 || workers_.empty()) return InlineRunner().run(count, task);
  Job job(count, threads(), task);
  std::unique_lock lock(mutex_);
  jobs_.push_back(&job);
  job_count_ = jobs_.size();
  lock.unlock();
  has_job_.notify_all();

  job.run_tasks(0);
  spin_briefly_until([&job] { return job.helpers == 0; });
  lock.lock();
  withdraw(job);
  helper_left_.wait(lock, [&job] { return job.helpers == 0; });
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace weir
