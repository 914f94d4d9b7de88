#pragma once

#include "executor/engine/core.h"
#include "executor/storage/savepoint_place.h"

namespace weir {

// The keys of a savepoint's records, beside those of state.
inline constexpr std::string_view savepoint_registry_key = "m";
inline constexpr char savepoint_update_prefix = 's';

/// `path` is a folder, or starts with `s3://`. Throws a UserError if it is neither.
std::unique_ptr<SavepointPlace> savepoint_place(const std::string& path, const EngineOptions& options,
                                                const std::stop_token& stop);

/// Writes one cut of the catalog, the state and the retained rows while ingest goes on. Throws a UserError if it fails,
/// and then leaves nothing. Never on the coordinator.
void take_savepoint(Core& core, const SavepointPlace& place, const std::stop_token& cancelled);

}  // namespace weir
