#pragma once

#include <atomic>
#include <optional>

#include "executor/platform/work_queue.h"
#include "parser/value/instant.h"

namespace weir {

/// Work that is done now and then on a thread of its own, never twice at once.
class PeriodicTask {
 public:
  /// `work` must not throw.
  PeriodicTask(Duration interval, std::function<void()> work) : interval_(interval), work_(std::move(work)) {}

  /// Counts this much of the first interval as already passed. Call it before the first `start_if_due`.
  void set_head_start(Duration passed) { head_start_ = passed; }

  /// Makes the work due again after `pause`, if that is shorter than the interval. The work calls this when it has
  /// failed.
  void repeat_after(Duration pause) { wait_ = std::min(pause, interval_); }

  /// Makes the work due at once, unless the interval is `forever`. Any thread may call it.
  void hurry() { wait_ = interval_ == forever ? forever : Duration{}; }

  /// Only one thread may call this. The first interval counts from the first call.
  void start_if_due(Duration elapsed) {
    if (!last_start_) last_start_ = elapsed - head_start_;
    if (elapsed - *last_start_ < wait_.load() || is_under_way_.exchange(true)) return;
    wait_ = interval_;
    last_start_ = elapsed;
    thread_.post([this] {
      work_();
      is_under_way_ = false;
    });
  }

  /// Waits for the work that is under way, and starts no more.
  void stop() { thread_.stop(); }

 private:
  Duration interval_;
  std::function<void()> work_;
  std::atomic<Duration> wait_ = interval_;
  Duration head_start_{};
  std::optional<Duration> last_start_;
  std::atomic<bool> is_under_way_ = false;
  WorkQueue thread_{1, WorkQueue::Priority::low};
};

}  // namespace weir
