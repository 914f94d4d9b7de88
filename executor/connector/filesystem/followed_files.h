#pragma once

#include "executor/connector/filesystem/file_set.h"

namespace weir {

/// Reads new files and appended lines, each row once. `interval` is how often it will be asked for a round.
std::shared_ptr<const FollowedSource> follow_files(FileSet files, Duration interval);

}  // namespace weir
