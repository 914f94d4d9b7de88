#pragma once

#include <functional>

#include "executor/runtime/engine_options.h"

namespace weir {

/// Fills the data folder from `restore_from`, if that is given. Call it before an engine opens the folder. `try_out`
/// must throw if the restored data is unusable. Throws a UserError if the restore fails, or if an earlier restore has
/// left the folder half filled.
void prepare_data_folder(const EngineOptions& options, const std::function<void()>& try_out);

}  // namespace weir
