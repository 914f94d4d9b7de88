#pragma once

#include "executor/runtime/engine_options.h"
#include "planner/catalog/catalog.h"

namespace weir {

/// Returns a definition as the log and checkpoints hold it. Its folder is then relative to the data folder, so that a
/// project can be moved or copied whole.
Definition as_stored(Definition definition, const EngineOptions& options);

/// The reverse of `as_stored`, for a definition that any release has stored. A definition with no folder comes from a
/// savepoint, and gets the engine's base folder. If its text has to be upgraded, messages for the server's log are
/// added to `notes`.
Definition from_stored(Definition definition, const EngineOptions& options, std::vector<std::string>& notes);

}  // namespace weir
