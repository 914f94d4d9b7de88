#pragma once

#include <mutex>

#include "executor/ingest/gate.h"
#include "executor/platform/clock.h"

namespace weir {

/// Arrival time: the wall clock, except that it never goes back. After the wall clock has jumped back it runs at half
/// speed until the two meet, so processing-time windows keep closing. Threads can share it.
class ArrivalClock {
 public:
  explicit ArrivalClock(const Clock& clock) : clock_(clock) {}

  Moment now() {
    const std::lock_guard lock(mutex_);
    const Duration elapsed = clock_.elapsed();
    const Instant least = last_.clock == start_of_time ? last_.clock : last_.clock + (elapsed - last_.elapsed) / 2;
    return last_ = {std::max(clock_.now(), least), elapsed};
  }

  /// Goes on from a time that an earlier run recorded.
  void resume_from(Instant recorded) {
    const std::lock_guard lock(mutex_);
    last_ = {std::max(last_.clock, recorded), clock_.elapsed()};
  }

  /// For judging event times, where one wrong jump forward must not be remembered.
  Instant wall() const { return clock_.now(); }

 private:
  const Clock& clock_;
  std::mutex mutex_;
  Moment last_{start_of_time};
};

}  // namespace weir
