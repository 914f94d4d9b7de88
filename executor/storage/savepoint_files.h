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
  /// The `Log::history` of the server that took the savepoint.
  std::string history;
  std::string run;
  LogPosition position{};
};

struct SavepointManifest {
  uint32_t version = 0;
  /// A savepoint of version 3 records no origin.
  std::optional<SavepointOrigin> origin{};
};

/// `fill` must pass each record to the visitor that it is given, and return the origin of the records.
void write_savepoint(const SavepointPlace& place, const std::function<SavepointOrigin(const RecordVisitor&)>& fill,
                     const SavepointPlace::Notes& notes = {});

/// Whether the place holds a finished savepoint.
bool has_savepoint(const SavepointPlace& place);
/// Throws unless the manifest is whole and of a known version.
SavepointManifest read_manifest(const SavepointPlace& place);
/// Like `read_manifest`, but also reads all records and checks their checksum.
SavepointManifest check_savepoint(const SavepointPlace& place);
/// Visits the records of a savepoint that has passed `check_savepoint`.
void read_savepoint(const SavepointPlace& place, const RecordVisitor& visit);

}  // namespace weir
