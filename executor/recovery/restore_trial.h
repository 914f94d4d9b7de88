#pragma once

#include <functional>

#include "executor/runtime/stream_reader.h"

namespace weir {

/// Checks a data folder that has just been filled from a savepoint, by reading all of its rows and state. It changes
/// nothing, and starts no sink or source. `restore` loads the folder's checkpoint. Throws `DamagedRecord` if anything
/// is unusable.
///
/// Checksums show only that a savepoint is as it was written. Anyone can write one, so its content is checked as well.
void try_out_data_folder(Committer& committer, Registry& registry, StreamReader& reader, const Log& log,
                         const std::function<void()>& restore);

}  // namespace weir
