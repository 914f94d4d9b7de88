#pragma once

#include "executor/column/change_set.h"

namespace weir {

/// Which state of which result an outside table holds.
struct SinkPosition {
  /// Names the log.
  std::string history;
  /// Where in the log the sink was created.
  LogPosition generation{};
  LogPosition position{};

  bool operator==(const SinkPosition&) const = default;
};

/// The sinks that one has gone on from as their view was replaced. Their table is its own to remake if it no longer
/// fits.
struct SinkAncestry {
  std::string history;
  /// Their generations are from `first` to before `end`.
  LogPosition first{};
  LogPosition end{};

  bool includes(const SinkPosition& stored) const {
    return stored.history == history && first <= stored.generation && stored.generation < end;
  }
};

/// Empties a table before it is filled again.
struct Rebuild {
  /// Rows whose `SinkDefinition::time` is at most this have expired from the view, and stay as they are.
  std::optional<Instant> spares_until{};
  /// If set, only the first so many of those at that very time have. None of the rows to come has expired.
  std::optional<uint64_t> spared_ties{};
};

/// An outside table that follows a result. For one thread at a time. Failures are UserErrors; after one, `open` is
/// called again.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Connects, makes the table or checks that it fits, and returns the position stored with it.
  virtual std::optional<SinkPosition> open(const SinkAncestry& ancestry) = 0;

  /// Applies `changes` in order and stores `position`, all or nothing.
  virtual void write(const ChangeSource& changes, const std::optional<Rebuild>& rebuild,
                     const SinkPosition& position) = 0;

  /// Called now and then while there is nothing to write. Throws if the table is no longer as it was left.
  virtual void rest() = 0;
};

}  // namespace weir
