#pragma once

#include "executor/runtime/engine_options.h"
#include "planner/catalog/catalog.h"

namespace weir {

/// Returns a definition as the log and checkpoints hold it. Its folder is then relative to the data folder, so that a
/// project can be moved or copied whole.
Definition as_stored(Definition definition, const EngineOptions& options);

/// The reverse, for a definition that any release has stored. One with no folder comes from a savepoint, and starts in
/// the engine's. It adds to `notes` what the log should say about changes to the text.
Definition from_stored(Definition definition, const EngineOptions& options, std::vector<std::string>& notes);

}  // namespace weir
