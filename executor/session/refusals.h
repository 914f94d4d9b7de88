#pragma once

#include <deque>
#include <mutex>

#include "parser/user_error.h"
#include "parser/value/instant.h"

namespace weir {

/// What `sys.refusals` lists: the latest requests that were refused with no fault in their SQL. Thread-safe.
class Refusals {
 public:
  struct Refusal {
    Instant time;
    std::string request;
    ErrorCode code{};
    std::string message;
    /// Repeats are counted, so that one client that keeps trying hides no other.
    uint64_t count = 1;
  };

  void add(Refusal refusal) {
    constexpr size_t most = 100;
    const std::lock_guard lock(mutex_);
    const auto same = std::ranges::find_if(latest_, [&refusal](const Refusal& other) {
      return other.request == refusal.request && other.code == refusal.code;
    });
    if (same != latest_.end()) refusal.count += same->count;
    if (same != latest_.end()) latest_.erase(same);
    latest_.push_back(std::move(refusal));
    if (latest_.size() > most) latest_.pop_front();
  }

  std::deque<Refusal> list() const {
    const std::lock_guard lock(mutex_);
    return latest_;
  }

 private:
  mutable std::mutex mutex_;
  std::deque<Refusal> latest_;
};

}  // namespace weir
