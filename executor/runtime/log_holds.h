#pragma once

#include "executor/runtime/stream.h"

namespace weir {

/// Keeps a stream's updates in the log for a reader, although the stream has trimmed them or has been dropped.
struct LogHold {
  StreamId stream{};
  LogPosition position{};
  /// All that the stream had had when the hold began.
  uint64_t bytes = 0;
  /// Empty for a reader that may not hold up ingest.
  std::string holder;
};

/// The holds that last. It belongs to the apply thread, but any thread may let go of one.
class LogHolds {
 public:
  std::shared_ptr<const LogHold> hold(const Stream& stream, LogPosition position, std::string holder = {});

  void add_to(LogNeeds& needs) const;

  /// Returns an error that names the holder, if as much as the stream's cap has come while a hold has lasted.
  std::optional<UserError> refusal_for(const Stream& stream) const;

 private:
  std::vector<std::weak_ptr<const LogHold>> holds_;
};

}  // namespace weir
