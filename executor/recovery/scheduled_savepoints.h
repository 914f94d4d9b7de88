#pragma once

#include "executor/recovery/savepoints.h"

namespace weir {

/// The savepoints that `EngineOptions::savepoint_folder` asks for.
class ScheduledSavepoints {
 public:
  ScheduledSavepoints(SavepointWriter& writer, Registry& registry, const Log& log, ArrivalClock& clock,
                      const EngineOptions& options, Cancellation closing)
      : writer_(writer),
        registry_(registry),
        log_(log),
        clock_(clock),
        options_(options),
        closing_(std::move(closing)) {}

  /// Makes the folder if it is missing. Call it after recovery. Returns how much of the interval has passed since the
  /// latest savepoint there, or the whole interval if there is none. Throws a UserError if the folder cannot be used,
  /// unless the failure may be temporary.
  Duration prepare_folder();
  /// Takes a savepoint, and removes all but the latest few that this data folder has made. Logs any failure, and
  /// returns whether it took a savepoint.
  bool take();
  /// When the latest savepoint in the folder was begun, or 1970 if none is known. Any thread may call it.
  Instant latest() const { return latest_; }

 private:
  bool is_of_own_history(const SavepointPlace& savepoint);
  bool has_new_data_folder();

  SavepointWriter& writer_;
  Registry& registry_;
  const Log& log_;
  ArrivalClock& clock_;
  const EngineOptions& options_;
  Cancellation closing_;
  std::atomic<Instant> latest_ = instant_at(0);
};

/// Returns the latest complete scheduled savepoint inside `place`. Returns `place` if that is itself a savepoint, or
/// holds none.
std::unique_ptr<SavepointPlace> or_latest_inside(std::unique_ptr<SavepointPlace> place);

}  // namespace weir
