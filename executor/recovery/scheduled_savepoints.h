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

  /// For an engine that has recovered: makes the folder if it is missing, and returns how much of the interval has
  /// passed since the latest savepoint there; all, if there is none. Throws a UserError if the folder cannot be used,
  /// unless that may pass.
  Duration prepare_folder();
  /// Takes one, and removes all but the latest few of its own history. Logs a failure, and returns whether it took one.
  bool take();

 private:
  bool is_of_own_history(const SavepointPlace& savepoint);
  bool has_new_data_folder();

  SavepointWriter& writer_;
  Registry& registry_;
  const Log& log_;
  ArrivalClock& clock_;
  const EngineOptions& options_;
  Cancellation closing_;
};

/// The latest whole one of those, if `place` holds any and is no savepoint itself; or else `place`.
std::unique_ptr<SavepointPlace> or_latest_inside(std::unique_ptr<SavepointPlace> place);

}  // namespace weir
