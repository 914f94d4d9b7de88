#pragma once

#include "client/terminal/progress_bar.h"
#include "executor/platform/file_system.h"

namespace weir {

/// Returns the local file system, wrapped so that all reading shows on `progress`. `progress` must outlive the result.
std::shared_ptr<FileSystem> watched_files(client::ProgressBar& progress);

/// Wraps `file` so that reading it advances `progress`. The caller must already have called `expect` with its size.
std::unique_ptr<InputFile> watched(std::unique_ptr<InputFile> file, client::ProgressBar& progress);

}  // namespace weir
