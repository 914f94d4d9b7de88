#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "executor/column/batch.h"
#include "executor/platform/memory_budget.h"

namespace weir {

enum class ChangeOp : uint8_t { insert, update, erase };

/// What a client can ask of the JSON that it is sent.
struct JsonStyle {
  /// Whether `BIGINT` and `DECIMAL` values are sent as strings, because JavaScript would round them.
  bool quotes_numbers = false;
  /// Whether an update of a closed window's row has `"correction":true`.
  bool marks_corrections = false;
  /// Whether each change has `"sort"`.
  bool gives_sort = false;
  /// If not empty, keys are hashed with it, because they can hold a row's number among the rows of all tenants.
  std::string_view key_secret{};

  bool operator==(const JsonStyle&) const = default;
};

/// How a result differs after one epoch: at most one change a key. Readers share it, and it never changes.
struct ChangeSet {
  LogPosition position{};
  Instant watermark = start_of_time;
  /// How many changes the result has had, these included.
  uint64_t sequence = 0;
  /// The columns are the result's leaves, then the row's key, then its `ChangeOp`. An erased row has its old values.
  /// There are no batches if only the watermark has moved.
  std::vector<Batch> batches;
  /// Notices about everything that a subscription's own query has left out so far. They are set only when they have
  /// changed.
  std::vector<std::string> notices;
  /// The memory that is reserved for the rows and their rendered text.
  Reservation room;

  static std::string_view key(const Batch& batch, Row row) {
    return batch.columns.end()[-2]->values<std::string_view>()[row];
  }
  static ChangeOp op(const Batch& batch, Row row) {
    return static_cast<ChangeOp>(batch.columns.back()->values<int64_t>()[row]);
  }

  /// The text that `render` gave when this style and zone were first asked for, so that it is made once for all
  /// subscribers.
  const std::string& rendered(JsonStyle style, const TimeZone& zone, const std::function<std::string()>& render) const {
    const std::lock_guard lock(mutex_);
    for (const Text& text : texts_) {
      if (text.style == style && text.zone == zone) return text.bytes;
    }
    return texts_.emplace_back(Text{style, zone, render()}).bytes;
  }

 private:
  struct Text {
    JsonStyle style;
    TimeZone zone;
    std::string bytes;
  };
  mutable std::mutex mutex_;
  mutable std::list<Text> texts_;
};

using ChangeSetPtr = std::shared_ptr<const ChangeSet>;

/// Gives change sets one after another, and then null. It may read the disk, and throw a UserError.
using ChangeSource = std::function<ChangeSetPtr()>;

}  // namespace weir
