#pragma once

#include <optional>
#include <string>
#include <vector>

#include "executor/column/batch.h"
#include "planner/catalog/definitions.h"

namespace weir {

/// Which state of which view an outside table holds.
struct SinkPosition {
  /// The run of the server that made the commit at `position`. See executor/storage/lineage.h.
  std::string run;
  /// Identifies the view whose rows the target holds.
  uint64_t generation = 0;
  /// Position 0 says that the sink has taken the target over, and has still to write its first rows.
  LogPosition position{};
  /// Where a sink makes up the keys of rows that have none, it ends them with this. That keeps them apart from the keys
  /// of rows that were already there.
  std::string key_suffix{};

  bool operator==(const SinkPosition&) const = default;
};

/// How far a sink had come. Checkpoints and savepoints keep it, so after a crash the sink may have come further.
struct SinkMemory {
  SinkPosition position;
  /// See `Sink::bookmark`.
  std::string bookmark{};
  /// How many changes the view had had at that position, if that is known.
  std::optional<uint64_t> sequence{};
};

/// Tells which rows of a target have expired from the view.
struct ExpiredBound {
  /// Rows whose `SinkDefinition::time` is at most this have expired.
  Instant until = start_of_time;
  /// If set, only this many of the rows at exactly `until` have expired, counted in the target's order. Rows that the
  /// view has still to write never count as expired.
  std::optional<uint64_t> ties{};
};

/// What checkpoints and savepoints keep about a sink.
struct SinkRecord {
  /// Describes the latest replacement of the sink or of its view.
  struct Replacement {
    LogPosition at{};
    /// If the target has reached this position, the sink knows which of its rows are the old view's.
    LogPosition covered_from{};
    /// The expired rows and the columns of the old view.
    ExpiredBound expired{};
    Schema old_columns{};
  };

  /// The generations that the sink has written under. The present one is last.
  std::vector<uint64_t> generations{};
  /// The position at which the sink was created, before any replacement.
  LogPosition first_created_at{};
  /// The user's latest `'existing-rows'`. Only `keep` has a lasting effect.
  ExistingRows choice = ExistingRows::unsaid;
  std::optional<SinkMemory> memory{};
  std::optional<Replacement> replacement{};
};

}  // namespace weir
