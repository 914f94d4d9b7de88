#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "executor/platform/memory_budget.h"
#include "executor/platform/work_queue.h"
#include "executor/storage/commit.h"

namespace weir {

/// The commits that are in the log and have still to be applied. They wait among the apply thread's tasks, so a task
/// that is posted there after an acknowledgement sees those rows. Thread-safe.
class CommitQueue {
 public:
  struct Consumer {
    std::function<void(const Commit&)> apply;
    /// Describes the view that commits are waiting for. Any thread may call it.
    std::function<std::string()> view_at_work;
  };

  CommitQueue(std::shared_ptr<WorkQueue> apply_thread, const std::shared_ptr<MemoryBudget>& budget);

  // Call both before the first commit.
  void set_consumer(Consumer consumer) { consumer_ = std::move(consumer); }
  /// `on_room` is called when the queue was full and no longer is. It must not block.
  void set_producer(std::function<void()> on_room) { on_room_ = std::move(on_room); }

  WorkQueue& apply_thread() const { return *apply_thread_; }
  /// Queues the commit, even if the queue is full.
  void push(Commit commit);
  /// Applies a commit without queuing it. Call it on the apply thread, when no commit is waiting.
  void apply_now(const Commit& commit);

  bool is_full() const;
  /// If commits are piling up, waits a little, so that more requests share the next one.
  void pace();
  LogPosition applied() const { return applied_; }
  std::string view_at_work() const { return consumer_.view_at_work(); }

  /// Stops all further commits from being applied. `check` then throws `why`.
  void fail(const UserError& why);
  void check() const { failure_.check(); }
  bool has_failed() const { return failure_.is_cancelled(); }

 private:
  std::shared_ptr<WorkQueue> apply_thread_;
  size_t most_bytes_;
  Consumer consumer_;
  std::function<void()> on_room_;
  std::atomic<LogPosition> applied_{};
  Cancellation failure_;

  mutable std::mutex mutex_;
  std::condition_variable has_shrunk_;
  size_t count_ = 0;
  Reservation bytes_;
};

}  // namespace weir
