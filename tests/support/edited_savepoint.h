#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "executor/storage/stored_registry.h"

namespace weir::test {

using SavepointRecords = std::map<std::string, std::string>;

/// Rewrites the savepoint in `folder`, with checksums that fit its new records.
void edit_records(const std::filesystem::path& folder, const std::function<void(SavepointRecords&)>& edit);

/// The same for its registry. That makes it look as if another release had written it.
void edit_registry(const std::filesystem::path& folder, const std::function<void(StoredRegistry&)>& edit);

}  // namespace weir::test
