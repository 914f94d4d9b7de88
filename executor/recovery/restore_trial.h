#pragma once

#include <functional>

#include "executor/runtime/stream_reader.h"

namespace weir {

/// Uses everything once in a data folder that has just been filled from a savepoint. It changes nothing, and starts no
/// sink or source. `restore` takes up its checkpoint. Throws `DamagedRecord` if anything makes no sense.
///
/// Checksums show only that a savepoint is as it was written. Anyone can write one, so its content is checked as well.
void try_out_data_folder(Committer& committer, Registry& registry, StreamReader& reader, const Log& log,
                         const std::function<void()>& restore);

}  // namespace weir
