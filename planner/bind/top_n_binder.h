#pragma once

#include "planner/bind/emission.h"

namespace weir {

/// Adds a `TopN` with no limit yet. It numbers the rows of each partition, in a hidden last leaf.
LogicalNode ranked(LogicalNode input, const std::vector<size_t>& partition, std::vector<SortKey> order, Timing timing,
                   QueryMode mode);

/// Applies the order, limit and offset of `sort` to each partition. The rows get their number in a hidden last leaf.
LogicalNode first_rows(LogicalNode input, const std::vector<size_t>& partition, const Sort& sort, QueryMode mode);

/// Keeps the first row of each partition. `partition` becomes the key.
LogicalNode first_row_of_each(LogicalNode input, const std::vector<size_t>& partition, std::vector<SortKey> order,
                              Timing timing, QueryMode mode);

/// Keeps the latest row for each value of `key`, a list of visible leaves. Returns `input` if that is its key already.
LogicalNode latest_rows(LogicalNode input, const std::vector<size_t>& key, QueryMode mode);

/// Updates the shape of rows that a step holds back until their window ends. Only `window_time` still follows a
/// watermark.
void keep_only_window_time(Shape& shape);

/// Drops the hidden leaves that are no part of the key.
LogicalNode all_columns(LogicalNode input);
/// This overload also keeps the leaves that `order` uses, and updates `order` to their new indexes.
LogicalNode all_columns(LogicalNode input, std::vector<SortKey>& order);

/// Adds keys so that no two rows tie: a stream's rows go by their arrival, and others by their remaining columns.
void break_ties(std::vector<SortKey>& order, const Shape& rows);

/// Replaces a partly hidden key with a visible one where it can. That is possible for a Top-N whose result shows its
/// partition and its row number.
void prefer_visible_key(LogicalNode& root);

}  // namespace weir
