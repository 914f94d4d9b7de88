#pragma once

#include <set>

#include "executor/result/change_queue.h"

namespace weir {

/// The queues of some readers, each listed once, in the order in which they came. The list does not keep a queue alive.
/// For one thread.
class QueueList {
 public:
  /// Does nothing if the queue is already listed. It takes logarithmic time on average.
  void add(const std::shared_ptr<ChangeQueue>& queue) {
    if (!members_.emplace(queue).second) return;
    in_order_.push_back(queue);
    if (size() > 2 * size_after_forgetting_) forget_departed();
  }

  /// Removes the queues that have been destroyed.
  void forget_departed() {
    std::erase_if(in_order_, [this](const std::weak_ptr<ChangeQueue>& queue) {
      return queue.expired() && members_.erase(queue) > 0;
    });
    size_after_forgetting_ = size();
  }

  /// Destroyed queues count until they are forgotten.
  size_t size() const { return in_order_.size(); }
  bool is_empty() const { return in_order_.empty(); }

  /// Calls `visit` with each queue that still exists.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const std::weak_ptr<ChangeQueue>& weak : in_order_) {
      if (const auto queue = weak.lock()) visit(*queue);
    }
  }

 private:
  std::vector<std::weak_ptr<ChangeQueue>> in_order_;
  std::set<std::weak_ptr<ChangeQueue>, std::owner_less<>> members_;
  size_t size_after_forgetting_ = 0;
};

}  // namespace weir
