#pragma once

#include <functional>

#include "executor/platform/cancellation.h"
#include "executor/result/key_part.h"
#include "executor/window/time_range.h"
#include "planner/rewrite/scan_bounds.h"

namespace weir {

/// The rows that a reader needs. It may be given others too.
struct RowSelection {
  /// If set, only the rows with one of these encoded keys are needed. The keys leave out a window's bounds.
  std::optional<std::vector<std::string>> keys{};
  /// The needed range of a stream's event time, or of a result's `Shape::age_leaf`.
  TimeRange time{};
  /// If set, `keys` are values of this part of a key.
  std::optional<KeyPart> part{};
  /// Only a result's rows that have changed at this position or later are needed.
  LogPosition changed_from{};
};

/// How one reader wants its snapshot of a `RowStore`.
struct SnapshotRequest {
  RowSelection rows{};
  /// Roughly how many bytes the reader gets at once.
  size_t page_bytes = size_t{64} << 10U;
  /// Whether the snapshot may throw when the memory budget has no room for it, as a query's may.
  bool may_be_refused = false;
  /// Ends the reader's wait for the owner's thread.
  Cancellation cancellation{};
  /// Set this for a reader that should start again rather than have many changed rows set aside for it. It is called on
  /// the owner's thread, and the snapshot then ends early. Such a reader gets its rows in no particular order.
  std::function<void()> on_overtaken{};
};

/// Returns the encoded keys that `bounds` allow in the leaves of `key`. Returns nothing unless the bounds fix every
/// such leaf, and allow only a few keys.
std::optional<std::vector<std::string>> keys_within(const ScanBounds& bounds, std::span<const size_t> key,
                                                    const Schema& leaves);
/// Returns the times that `bounds` allow in `leaf`.
TimeRange times_within(const ScanBounds& bounds, size_t leaf);
/// Returns the keys of `result` that `bounds` select. Returns nothing unless every leaf that the bounds fix is in the
/// key, and is fixed to a few values.
std::optional<KeySelection> selection_within(const ScanBounds& bounds, const Shape& result);
/// Returns the rows of `result` that `bounds` allow.
RowSelection rows_within(const ScanBounds& bounds, const Shape& result);

}  // namespace weir
