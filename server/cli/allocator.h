#pragma once

#include <cstddef>
#include <thread>

namespace weir {

/// Has freed memory kept for reuse, but no more of it than suits a `--memory` of this size, where 0 is the default.
/// The thread that it returns gives free memory back to the system whenever the process is over that.
[[nodiscard]] std::jthread tune_allocator(size_t memory_bytes);

/// From here on, an allocation that the system refuses is tried again for a while before it fails. A view cannot be
/// left in the middle of an epoch, so a shortage of a moment would otherwise stop it.
void wait_for_memory_when_short();

}  // namespace weir
