#include "executor/state/timer_queue.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

constexpr int64_t bucket_micros = 1 << 18;

int64_t bucket_of(Instant time) { return floor_divide<int64_t>(micros_of(time), bucket_micros); }
uint32_t micros_in_bucket(Instant time) { return static_cast<uint32_t>(micros_of(time)) % uint32_t{bucket_micros}; }

}  // namespace

inline TimerQueue::Bucket& TimerQueue::bucket_for(int64_t number) {
  if (shortcuts_.empty()) shortcuts_.resize(shortcut_count);
  Shortcut& shortcut = shortcut_to(number);
  if (shortcut.bucket == nullptr || shortcut.number != number) shortcut = {number, &buckets_[number]};
  return *shortcut.bucket;
}

void TimerQueue::push(Timer timer) {
  Bucket& bucket = bucket_for(bucket_of(timer.due));
  bucket.timers.push_back({micros_in_bucket(timer.due), timer.entry});
  bucket.first_due = std::min(bucket.first_due, timer.due);
  if (bucket.is_heap) std::push_heap(bucket.timers.begin(), bucket.timers.end(), std::greater{});
  ++size_;
}

std::vector<TimerQueue::Timer> TimerQueue::take(Instant time, size_t most) {
  std::vector<Timer> taken;
  if (buckets_.empty() || first_due() > time) return taken;
  auto& [number, bucket] = *buckets_.begin();
  std::vector<Waiting>& timers = bucket.timers;
  const auto due_of = [start = number * bucket_micros](Waiting timer) { return instant_at(start + timer.micros); };
  const auto is_later = [&](Waiting timer) { return due_of(timer) > time; };
  // Those that are taken are first moved to the end.
  auto end = timers.end();
  if (number < bucket_of(time) && timers.size() <= most) {
    end = timers.begin();
  } else if (!std::exchange(bucket.was_split, true)) {
    end = timers.end() - static_cast<ptrdiff_t>(std::min(std::ranges::partition(timers, is_later).size(), most));
    if (end != timers.begin()) bucket.first_due = due_of(*std::max_element(timers.begin(), end, std::greater{}));
  } else {
    if (!std::exchange(bucket.is_heap, true)) std::make_heap(timers.begin(), timers.end(), std::greater{});
    for (; end != timers.begin() && !is_later(timers.front()) && most-- > 0; --end)
      std::pop_heap(timers.begin(), end, std::greater{});
    if (end != timers.begin()) bucket.first_due = due_of(timers.front());
  }
  taken.resize(static_cast<size_t>(timers.end() - end));
  std::transform(end, timers.end(), taken.begin(), [&](Waiting timer) { return Timer{due_of(timer), timer.entry}; });
  timers.erase(end, timers.end());
  size_ -= taken.size();
  if (timers.empty()) {
    shortcut_to(number) = {};
    buckets_.erase(buckets_.begin());
  }
  return taken;
}

}  // namespace weir
