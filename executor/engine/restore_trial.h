#pragma once

#include "executor/engine/requests.h"

namespace weir {

/// Opens a data folder that has just been filled from a savepoint, and uses everything in it once. It changes nothing,
/// and starts no sink or source. Throws `DamagedRecord` if anything makes no sense.
///
/// Checksums show only that a savepoint is as it was written. Anyone can write one, so its content is checked as well.
void try_out_data_folder(const EngineOptions& options);

}  // namespace weir
