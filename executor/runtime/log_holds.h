#pragma once

#include "executor/runtime/stream.h"

namespace weir {

/// Keeps a stream's updates in the log for a reader, although the stream has trimmed them or has been dropped.
struct LogHold {
  StreamId stream{};
  LogPosition position{};
  /// The total bytes that the stream had received when the hold began.
  uint64_t bytes = 0;
  /// Describes the reader in errors. It is empty for a reader that must never cause rows to be refused.
  std::string holder;
};

/// The active holds. This belongs to the apply thread, but any thread may release a hold.
class LogHolds {
 public:
  std::shared_ptr<const LogHold> hold(const Stream& stream, LogPosition position, std::string holder = {});

  void add_to(LogNeeds& needs) const;

  /// Returns an error that names the holder, if the stream has received its whole `'retention.bytes'` during one hold.
  std::optional<UserError> refusal_for(const Stream& stream) const;

 private:
  std::vector<std::weak_ptr<const LogHold>> holds_;
};

}  // namespace weir
