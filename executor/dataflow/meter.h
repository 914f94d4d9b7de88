#pragma once

#include <atomic>
#include <chrono>

#include "executor/platform/task_runner.h"

namespace weir {

/// What one operator has done in this run of the engine.
struct OperatorWork {
  uint64_t rows_out = 0;
  /// Summed over threads.
  std::chrono::nanoseconds time{};
  size_t state_bytes = 0;
};

/// Adds up one operator's work. Tasks can share it.
class Meter {
 public:
  template <class Work>
  void time(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    nanos_.fetch_add(std::chrono::nanoseconds{std::chrono::steady_clock::now() - start}.count(),
                     std::memory_order_relaxed);
  }

  void count(size_t rows) { rows_.fetch_add(rows, std::memory_order_relaxed); }
  OperatorWork work() const { return {rows_, std::chrono::nanoseconds{nanos_}}; }

 private:
  std::atomic<uint64_t> rows_ = 0;
  std::atomic<int64_t> nanos_ = 0;
};

/// Adds the time of another runner's tasks to a meter. With one thread, it times the whole run and not each task.
class MeteredRunner final : public TaskRunner {
 public:
  MeteredRunner(TaskRunner& runner, Meter& meter) : runner_(runner), meter_(meter) {}

  size_t threads() const override { return runner_.threads(); }

  void run(size_t count, const std::function<void(size_t)>& task) override {
    if (threads() == 1) return meter_.time([&] { runner_.run(count, task); });
    runner_.run(count, [&](size_t index) { meter_.time([&] { task(index); }); });
  }

 private:
  TaskRunner& runner_;
  Meter& meter_;
};

}  // namespace weir
