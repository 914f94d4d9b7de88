#pragma once

#include "executor/engine/core.h"
#include "executor/storage/savepoint_place.h"

namespace weir {

/// `path` is a folder, or starts with `s3://`. Throws a UserError if it is neither.
std::unique_ptr<SavepointPlace> savepoint_place(const std::string& path, const EngineOptions& options,
                                                const std::stop_token& stop);

/// Writes one cut of the catalog, the state and the retained rows while ingest goes on. Throws a UserError if it fails,
/// and then leaves nothing. Never on the coordinator.
void take_savepoint(Core& core, const SavepointPlace& place, const std::stop_token& cancelled);

/// Before a core opens the data folder: fills it from `restore_from`, if that is given. Throws a UserError if that
/// fails, or if an earlier restore has left it half filled.
void prepare_data_folder(const EngineOptions& options);

}  // namespace weir
