#pragma once

#include "executor/connector/filesystem/file_set.h"

namespace weir {

/// Returns a source that reads new files and appended lines, each row once. `interval` is the time between its rounds.
std::shared_ptr<const FollowedSource> follow_files(FileSet files, Duration interval);

}  // namespace weir
