#include "executor/platform/memory_budget.h"

#include <unistd.h>

#include <fstream>

namespace weir {

size_t default_memory_bytes() {
  size_t bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<size_t>(sysconf(_SC_PAGESIZE));
  for (const char* limit_file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (size_t limit = 0; std::ifstream(limit_file) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes / 2;
}

}  // namespace weir
