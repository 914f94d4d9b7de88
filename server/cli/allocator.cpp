#include "server/cli/allocator.h"

#include <malloc.h>

#include <algorithm>
#include <new>
#include <thread>
#include <utility>

#include "executor/platform/clock.h"
#include "executor/platform/thread_priority.h"

namespace weir {

void tune_allocator(size_t memory_bytes) {
  // Each epoch frees its columns and the next needs as many, which is slow if they go back to the system in between.
  // But every arena keeps that much, and there can be eight a core.
  constexpr size_t most_kept = size_t{32} << 20U;
  const size_t kept = memory_bytes == 0 ? most_kept : std::clamp(memory_bytes / 64, most_kept / 16, most_kept);
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(kept / 8));
  mallopt(M_TRIM_THRESHOLD, static_cast<int>(kept));
}

void wait_for_memory_when_short() {
  std::set_new_handler([] {
    using Clock = std::chrono::steady_clock;
    thread_local Clock::time_point first_refusal;
    thread_local Clock::time_point last_refusal;
    if (const Clock::time_point now = Clock::now(); now - std::exchange(last_refusal, now) > std::chrono::seconds{1})
      first_refusal = now;
    // A query that fails gives its memory back, so those do not wait long.
    const std::chrono::seconds patience{has_low_priority() ? 2 : 60};
    if (last_refusal - first_refusal > patience) throw std::bad_alloc();
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
  });
}

}  // namespace weir
