#include "executor/state/timer_queue.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

int64_t bucket_of(Instant time) { return floor_divide<int64_t>(micros_of(time), 1 << 18); }

}  // namespace

inline TimerQueue::Bucket& TimerQueue::bucket_for(int64_t number) {
  if (shortcuts_.empty()) shortcuts_.resize(shortcut_count);
  Shortcut& shortcut = shortcut_to(number);
  if (shortcut.bucket == nullptr || shortcut.number != number) shortcut = {number, &buckets_[number]};
  return *shortcut.bucket;
}

void TimerQueue::push(Timer timer) {
  Bucket& bucket = bucket_for(bucket_of(timer.due));
  bucket.timers.push_back(timer);
  bucket.first_due = std::min(bucket.first_due, timer.due);
  if (bucket.is_heap) std::push_heap(bucket.timers.begin(), bucket.timers.end(), std::greater{});
  ++size_;
}

std::vector<TimerQueue::Timer> TimerQueue::take(Instant time, size_t most) {
  std::vector<Timer> taken;
  if (buckets_.empty() || first_due() > time) return taken;
  auto& [number, bucket] = *buckets_.begin();
  std::vector<Timer>& timers = bucket.timers;
  if (number < bucket_of(time) && timers.size() <= most) {
    taken.swap(timers);
  } else if (!std::exchange(bucket.was_split, true)) {
    const auto due = std::ranges::partition(timers, [time](const Timer& timer) { return timer.due > time; });
    taken.assign(due.end() - static_cast<ptrdiff_t>(std::min(due.size(), most)), due.end());
    timers.resize(timers.size() - taken.size());
    if (!timers.empty()) bucket.first_due = std::ranges::min(timers, {}, &Timer::due).due;
  } else {
    if (!std::exchange(bucket.is_heap, true)) std::make_heap(timers.begin(), timers.end(), std::greater{});
    for (; !timers.empty() && timers.front().due <= time && taken.size() < most; timers.pop_back()) {
      taken.push_back(timers.front());
      std::pop_heap(timers.begin(), timers.end(), std::greater{});
    }
    if (!timers.empty()) bucket.first_due = timers.front().due;
  }
  size_ -= taken.size();
  if (timers.empty()) {
    shortcut_to(number) = {};
    buckets_.erase(buckets_.begin());
  }
  return taken;
}

}  // namespace weir
