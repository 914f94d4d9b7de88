#include "executor/commit/ticker.h"

#include <algorithm>
#include <stop_token>

namespace weir {

void Ticker::start(Tick tick) {
  thread_ = std::jthread([this, tick = std::move(tick)](const std::stop_token& stop) {
    constexpr Duration shortest = std::chrono::milliseconds{50};
    // The wall clock can jump, so no long wait is trusted.
    constexpr Duration longest = std::chrono::seconds{1};
    for (Duration rest = shortest;; rest = std::clamp(tick(), shortest, longest)) {
      std::unique_lock lock(mutex_);
      poked_.wait_for(lock, stop, rest - shortest, [this] { return is_poked_.load(); });
      poked_.wait_for(lock, stop, shortest, [] { return false; });
      if (stop.stop_requested()) return;
      is_poked_ = false;
    }
  });
}

void Ticker::poke() {
  if (is_poked_.exchange(true)) return;
  const std::lock_guard lock(mutex_);
  poked_.notify_one();
}

}  // namespace weir
