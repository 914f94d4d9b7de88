#pragma once

#include <sys/resource.h>
#include <unistd.h>

namespace weir {

/// Permanently lowers the calling thread's priority. It then gives way to the threads that requests wait for, but is
/// not starved by them.
inline void lower_thread_priority() {
  constexpr int steps = 10;
  setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()),
              getpriority(PRIO_PROCESS, static_cast<id_t>(getpid())) + steps);
}

inline bool has_low_priority() {
  return getpriority(PRIO_PROCESS, static_cast<id_t>(gettid())) >
         getpriority(PRIO_PROCESS, static_cast<id_t>(getpid()));
}

}  // namespace weir
