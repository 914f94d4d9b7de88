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

/// An outside table that follows a result. For one thread at a time. Failures are UserErrors; after one, `open` is
/// called again.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Connects, makes the table or checks that it fits, and returns the position stored with it.
  virtual std::optional<SinkPosition> open() = 0;

  /// Applies `changes` in order and stores `position`, all or nothing. With `rebuild`, empties the table first.
  virtual void write(const ChangeSource& changes, bool rebuild, const SinkPosition& position) = 0;
};

}  // namespace weir
