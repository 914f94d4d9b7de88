#pragma once

#include "executor/engine/core.h"

namespace weir {

/// Writes one cut of the catalog, the state and the retained rows while ingest goes on. Throws a UserError if it fails,
/// and then leaves nothing. Never on the coordinator.
void take_savepoint(Core& core, const std::filesystem::path& folder, const std::stop_token& cancelled);

/// Makes `savepoint_folder` if it is missing, and returns how much of the interval has passed since the latest
/// savepoint there; all, if there is none. Throws a UserError if the folder cannot be used.
Duration prepare_savepoint_folder(const Core& core);

/// Takes one in `savepoint_folder`, and removes all but the latest few that it has taken there. Logs a failure.
void take_scheduled_savepoint(Core& core);

/// Before a core opens the data folder: fills it from `restore_from`, if that is given. Throws a UserError if that
/// fails, or if an earlier restore has left it half filled.
void prepare_data_folder(const EngineOptions& options);

}  // namespace weir
