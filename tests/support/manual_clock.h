#pragma once

#include <atomic>

#include "executor/platform/clock.h"

namespace weir::test {

/// Stands still until it is moved.
class ManualClock final : public Clock {
 public:
  static constexpr Instant start = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};

  Instant now() const override { return start + elapsed() + Duration{jumps_}; }
  Duration elapsed() const override { return Duration{elapsed_}; }

  void pass(Duration time) { elapsed_ += time.count(); }
  /// Sets the wall clock, either way, while no time passes.
  void jump(Duration by) { jumps_ += by.count(); }

 private:
  std::atomic<int64_t> elapsed_ = 0;
  std::atomic<int64_t> jumps_ = 0;
};

}  // namespace weir::test
