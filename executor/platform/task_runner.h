#pragma once

#include <cstddef>
#include <functional>

namespace weir {

/// Runs tasks side by side. Any thread may call it, also several at once.
class TaskRunner {
 public:
  virtual ~TaskRunner() = default;

  virtual size_t threads() const = 0;

  /// Calls `task` with each index below `count`, and returns when all are done. Rethrows the first exception.
  virtual void run(size_t count, const std::function<void(size_t)>& task) = 0;
};

/// Runs tasks one after another on the caller's thread, for work too small to share.
class InlineRunner final : public TaskRunner {
 public:
  size_t threads() const override { return 1; }

  void run(size_t count, const std::function<void(size_t)>& task) override {
    for (size_t i = 0; i < count; ++i) task(i);
  }
};

}  // namespace weir
