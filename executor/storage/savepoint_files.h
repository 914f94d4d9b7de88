#pragma once

#include <optional>

#include "executor/column/batch.h"
#include "executor/storage/savepoint_place.h"

namespace weir {

// A savepoint as files: records of a key and a value, and a manifest with their checksum. Failures are UserErrors that
// name the file.

using RecordVisitor = std::function<void(std::string_view key, std::string_view value)>;

/// The state of a server that a savepoint holds. See `Lineage`.
struct SavepointOrigin {
  /// Of the log of the server that took it.
  std::string history;
  std::string run;
  LogPosition position{};
};

struct SavepointManifest {
  uint32_t version = 0;
  /// Version 3 does not say.
  std::optional<SavepointOrigin> origin{};
};

/// `fill` gives its argument each record, and returns their origin.
void write_savepoint(const SavepointPlace& place, const std::function<SavepointOrigin(const RecordVisitor&)>& fill,
                     const SavepointPlace::Notes& notes = {});

/// Whether one has been written there to its end.
bool has_savepoint(const SavepointPlace& place);
/// Throws unless the manifest is whole and of a known version.
SavepointManifest read_manifest(const SavepointPlace& place);
/// The same, and it reads all records to check them too.
SavepointManifest check_savepoint(const SavepointPlace& place);
/// For one that has been checked.
void read_savepoint(const SavepointPlace& place, const RecordVisitor& visit);

}  // namespace weir
