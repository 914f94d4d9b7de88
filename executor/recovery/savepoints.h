#pragma once

#include "executor/recovery/state_cutter.h"
#include "executor/runtime/applier.h"
#include "executor/storage/savepoint_files.h"

namespace weir {

// The keys of a savepoint's records, beside those of state.
inline constexpr std::string_view savepoint_registry_key = "m";
inline constexpr char savepoint_update_prefix = 's';

/// `path` is a folder, or starts with `s3://`. Throws a UserError if it is neither.
std::unique_ptr<SavepointPlace> savepoint_place(const std::string& path, const EngineOptions& options,
                                                const std::stop_token& stop);

/// Writes one cut of the catalog, the state and the retained rows while ingest goes on. Thread-safe.
class SavepointWriter {
 public:
  SavepointWriter(StateCutter& cutter, Applier& applier, Registry& registry, StreamReader& reader, const Log& log,
                  const EngineOptions& options)
      : cutter_(cutter), applier_(applier), registry_(registry), reader_(reader), log_(log), options_(options) {}

  /// Throws a UserError if it fails, and then leaves no partial savepoint. Never call it on the apply thread.
  void write(const SavepointPlace& place, const Cancellation& cancellation);

 private:
  uint64_t most_bytes() const;
  SavepointOrigin add_records(const RecordVisitor& add, const Cancellation& cancellation);

  StateCutter& cutter_;
  Applier& applier_;
  Registry& registry_;
  StreamReader& reader_;
  const Log& log_;
  const EngineOptions& options_;
};

}  // namespace weir
