#pragma once

#include "executor/engine/core.h"

namespace weir {

/// Before a core opens the data folder: fills it from `restore_from`, if that is given. Throws a UserError if that
/// fails, or if an earlier restore has left it half filled.
void prepare_data_folder(const EngineOptions& options);

}  // namespace weir
