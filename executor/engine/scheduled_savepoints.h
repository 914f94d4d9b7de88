#pragma once

#include "executor/engine/core.h"
#include "executor/storage/savepoint_place.h"

namespace weir {

/// For a core that has recovered: makes `savepoint_folder` if it is missing, and returns how much of the interval has
/// passed since the latest savepoint there; all, if there is none. Throws a UserError if the folder cannot be used,
/// unless that may pass.
Duration prepare_savepoint_folder(Core& core);

/// Takes one in `savepoint_folder`, and removes all but the latest few of its own history there. Logs a failure, and
/// returns whether it took one.
bool take_scheduled_savepoint(Core& core);

/// The latest whole one of those, if `place` holds any and is no savepoint itself; or else `place`.
std::unique_ptr<SavepointPlace> or_latest_inside(std::unique_ptr<SavepointPlace> place);

}  // namespace weir
