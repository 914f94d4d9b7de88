#pragma once

#include <cstddef>
#include <thread>

namespace weir {

/// Sets how much freed memory malloc keeps for reuse, to suit a `--memory` of `memory_bytes`. Zero means the default
/// size. The returned thread gives free memory back to the system whenever the process is over that size.
[[nodiscard]] std::jthread tune_allocator(size_t memory_bytes);

/// Makes a failed allocation retry for a while before it throws. A view cannot be interrupted in the middle of an
/// epoch, so a brief shortage of memory would otherwise stop it.
void wait_for_memory_when_short();

}  // namespace weir
