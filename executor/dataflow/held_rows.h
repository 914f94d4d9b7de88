#pragma once

#include <atomic>
#include <mutex>

#include "executor/platform/memory_budget.h"

namespace weir {

/// Counts the bytes of the rows that one stage's tasks hold at once, and tells when those are too many. Tasks share it.
class HeldRows {
 public:
  /// Up to `least` bytes always fit. Up to `most` bytes fit if the budget has room for them.
  struct Bounds {
    size_t least = 0;
    size_t most = 0;
  };

  HeldRows(Bounds bounds, std::shared_ptr<MemoryBudget> budget) : bounds_(bounds), budget_(std::move(budget)) {}

  /// Records a change in one task's bytes, and returns whether the total still fits.
  bool recount(size_t before, size_t now) {
    const size_t bytes = bytes_.fetch_add(now - before, std::memory_order_relaxed) + now - before;
    if (bytes <= bounds_.least) return true;
    const std::lock_guard lock(mutex_);
    return bytes <= bounds_.most && (bytes <= room_.bytes() || room_.try_resize(bytes));
  }
  size_t bytes() const { return bytes_; }
  bool would_fit(size_t bytes) const {
    return bytes <= bounds_.least || (bytes <= bounds_.most && (!budget_ || budget_->has_room_for(bytes)));
  }

 private:
  Bounds bounds_;
  std::shared_ptr<MemoryBudget> budget_;
  std::atomic<size_t> bytes_ = 0;
  std::mutex mutex_;
  Reservation room_{budget_};
};

}  // namespace weir
