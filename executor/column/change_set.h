#pragma once

#include <array>
#include <functional>
#include <mutex>

#include "executor/column/batch.h"

namespace weir {

enum class ChangeOp : uint8_t { insert, update, erase };

/// What a client can ask of the JSON that it is sent.
struct JsonStyle {
  /// `BIGINT` and `DECIMAL` values, which JavaScript would round.
  bool quotes_numbers = false;
  /// An update of a closed window's row has `"correction":true`.
  bool marks_corrections = false;
};

/// How a result differs after one epoch: at most one change a key. Readers share it, and it never changes.
struct ChangeSet {
  LogPosition position{};
  Instant watermark = start_of_time;
  /// How many changes the result has had, these included.
  uint64_t sequence = 0;
  /// The result's leaves (the old ones, for an erasure), then the row's key and its `ChangeOp`. None if only the
  /// watermark has moved.
  std::vector<Batch> batches;
  /// If they have changed: all that a subscription's own query has left out so far.
  std::vector<std::string> notices;

  static std::string_view key(const Batch& batch, Row row) {
    return batch.columns.end()[-2]->values<std::string_view>()[row];
  }
  static ChangeOp op(const Batch& batch, Row row) {
    return static_cast<ChangeOp>(batch.columns.back()->values<int64_t>()[row]);
  }

  /// The text that `render` gave when this style was first asked for, so that it is made once for all subscribers.
  const std::string& rendered(JsonStyle style, const std::function<std::string()>& render) const {
    Text& text = texts_.at((style.quotes_numbers ? 1U : 0U) + (style.marks_corrections ? 2U : 0U));
    std::call_once(text.once, [&] { text.bytes = render(); });
    return text.bytes;
  }

 private:
  struct Text {
    std::once_flag once;
    std::string bytes;
  };

  mutable std::array<Text, 4> texts_;
};

using ChangeSetPtr = std::shared_ptr<const ChangeSet>;

/// Gives change sets one after another, and then null. It may read the disk, and throw a UserError.
using ChangeSource = std::function<ChangeSetPtr()>;

}  // namespace weir
