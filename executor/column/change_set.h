#pragma once

#include <functional>
#include <mutex>

#include "executor/column/batch.h"

namespace weir {

enum class ChangeOp : uint8_t { insert, update, erase };

/// How a result differs after one epoch: at most one change a key. Readers share it, and it never changes.
struct ChangeSet {
  LogPosition position{};
  Instant watermark = start_of_time;
  /// How many changes the result has had, these included.
  uint64_t sequence = 0;
  /// The result's leaves (the old ones, for an erasure), then the row's key and its `ChangeOp`.
  std::vector<Batch> batches;

  static std::string_view key(const Batch& batch, Row row) {
    return batch.columns.end()[-2]->values<std::string_view>()[row];
  }
  static ChangeOp op(const Batch& batch, Row row) {
    return static_cast<ChangeOp>(batch.columns.back()->values<int64_t>()[row]);
  }

  /// The text that `render` gave when it was first asked for, so that it is made once for all subscribers.
  const std::string& rendered(const std::function<std::string()>& render) const {
    std::call_once(once_, [&] { text_ = render(); });
    return text_;
  }

 private:
  mutable std::once_flag once_;
  mutable std::string text_;
};

using ChangeSetPtr = std::shared_ptr<const ChangeSet>;

/// Gives change sets one after another, and then null. It may read the disk, and throw a UserError.
using ChangeSource = std::function<ChangeSetPtr()>;

}  // namespace weir
