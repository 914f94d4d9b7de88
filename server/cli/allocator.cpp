#include "server/cli/allocator.h"

#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <new>

#include "executor/platform/clock.h"
#include "executor/platform/memory_budget.h"
#include "executor/platform/thread_priority.h"
#include "executor/platform/worker_pool.h"

namespace weir {

std::jthread tune_allocator(size_t memory_bytes) {
  if (memory_bytes == 0) memory_bytes = default_memory_bytes();
  // Each epoch frees its columns and the next needs as many, which is slow if they go back to the system in between.
  // But every arena keeps that much, and what one has free is of no use to the others.
  constexpr size_t most_kept = size_t{32} << 20U;
  constexpr size_t bytes_an_arena = size_t{64} << 20U;
  const size_t kept = std::clamp(memory_bytes / 32, most_kept / 8, most_kept);
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(kept / 8));
  mallopt(M_TRIM_THRESHOLD, static_cast<int>(kept));
  mallopt(M_ARENA_MAX, static_cast<int>(std::clamp<size_t>(memory_bytes / bytes_an_arena, 2, 8 * usable_cores())));

  return std::jthread([memory_bytes](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    size_t resident = 0;
    while (!never.wait_for(lock, stop, std::chrono::milliseconds{resident > memory_bytes / 4 ? 250 : 2000},
                           [&stop] { return stop.stop_requested(); })) {
      size_t pages = 0;
      std::ifstream("/proc/self/statm") >> pages >> pages;
      resident = pages * static_cast<size_t>(sysconf(_SC_PAGESIZE));
      if (resident > memory_bytes) malloc_trim(0);
    }
  });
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
