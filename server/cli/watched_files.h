#pragma once

#include "client/terminal/progress_bar.h"
#include "executor/platform/file_system.h"

namespace weir {

/// The local files, with all reading of them shown on `progress`, which must outlive them.
std::shared_ptr<FileSystem> watched_files(client::ProgressBar& progress);

/// One file whose reading moves the bar, which must already expect it.
std::unique_ptr<InputFile> watched(std::unique_ptr<InputFile> file, client::ProgressBar& progress);

}  // namespace weir
