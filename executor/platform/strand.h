#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <utility>

#include "executor/platform/work_queue.h"

namespace weir {

/// Runs tasks one at a time and in order, on the threads of a queue that it shares with other strands. Thread-safe.
class Strand : public std::enable_shared_from_this<Strand> {
 public:
  explicit Strand(std::shared_ptr<WorkQueue> threads) : threads_(std::move(threads)) {}

  /// `task` must not throw. Tasks are dropped once the queue has stopped.
  void post(std::function<void()> task) {
    // The waiting tasks belong to the turn that will run them, so they go if that is dropped.
    std::unique_lock lock(mutex_);
    std::shared_ptr<Tasks> tasks = waiting_.lock();
    if (tasks) return tasks->push_back(std::move(task));
    waiting_ = tasks = std::make_shared<Tasks>(1, std::move(task));
    lock.unlock();
    take_turn(std::move(tasks));
  }

 private:
  using Tasks = std::list<std::function<void()>>;

  void take_turn(std::shared_ptr<Tasks> waiting) {
    threads_->post([self = shared_from_this(), tasks = std::move(waiting)] {
      std::unique_lock lock(self->mutex_);
      std::function<void()> task = std::move(tasks->front());
      tasks->pop_front();
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
      if (tasks->empty()) return self->waiting_.reset();
      lock.unlock();
      self->take_turn(tasks);
    });
  }

  std::shared_ptr<WorkQueue> threads_;
  std::mutex mutex_;
  std::weak_ptr<Tasks> waiting_;
};

}  // namespace weir
