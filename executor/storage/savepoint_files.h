#pragma once

#include "executor/storage/savepoint_place.h"

namespace weir {

// A savepoint as files: records of a key and a value, and a manifest with their checksum. Failures are UserErrors that
// name the file.

using RecordVisitor = std::function<void(std::string_view key, std::string_view value)>;

/// `fill` gives its argument each record.
void write_savepoint(const SavepointPlace& place, const std::function<void(const RecordVisitor&)>& fill);

/// Whether one has been written there to its end.
bool has_savepoint(const SavepointPlace& place);

/// Reads it all, and throws unless it is whole and of a known version.
void check_savepoint(const SavepointPlace& place);

/// For one that has been checked.
void read_savepoint(const SavepointPlace& place, const RecordVisitor& visit);

}  // namespace weir
