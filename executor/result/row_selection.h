#pragma once

#include <functional>

#include "executor/platform/cancellation.h"
#include "executor/result/key_part.h"
#include "executor/window/time_range.h"
#include "planner/rewrite/scan_bounds.h"

namespace weir {

/// The rows that a reader needs. It may be given others too.
struct RowSelection {
  /// If set, only those with one of these encoded keys. The keys leave out a window's bounds.
  std::optional<std::vector<std::string>> keys{};
  /// Of a stream's event time, or of a result's `Shape::age_leaf`.
  TimeRange time{};
  /// If set, `keys` are values of this part of a key.
  std::optional<KeyPart> part{};
  /// For a result: only those that have changed at this position or later.
  LogPosition changed_from{};
};

/// How one reader wants its snapshot of a `RowStore`.
struct SnapshotRequest {
  RowSelection rows{};
  /// About how much it is given at once.
  size_t page_bytes = size_t{64} << 10U;
  /// Whether it is for a query, which fails if the memory budget has no room for it.
  bool may_be_refused = false;
  /// Ends its wait for the owner's thread.
  Cancellation cancellation{};
  /// Set for a reader that had better start again than have many rows kept for it. It is called on the owner's thread,
  /// and the snapshot then ends early. Such a reader gets its rows in no particular order.
  std::function<void()> on_overtaken{};
};

/// What `bounds` say about the values of these leaves, as encoded keys. Nothing unless they fix all of them, to a few.
std::optional<std::vector<std::string>> keys_within(const ScanBounds& bounds, std::span<const size_t> key,
                                                    const Schema& leaves);
/// What they say about a leaf that holds a time.
TimeRange times_within(const ScanBounds& bounds, size_t leaf);
/// Nothing unless all leaves that they fix are in the key of that result, and fixed to a few values.
std::optional<KeySelection> selection_within(const ScanBounds& bounds, const Shape& result);
/// What they say about the rows of a result.
RowSelection rows_within(const ScanBounds& bounds, const Shape& result);

}  // namespace weir
