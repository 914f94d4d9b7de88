#pragma once

#include <functional>

#include "executor/runtime/engine_options.h"

namespace weir {

/// Before an engine opens the data folder: fills it from `restore_from`, if that is given. Throws a UserError if that
/// fails, or if an earlier restore has left it half filled. `try_out` must throw if what was filled in is unfit.
void prepare_data_folder(const EngineOptions& options, const std::function<void()>& try_out);

}  // namespace weir
