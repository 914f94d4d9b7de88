#pragma once

#include "planner/bind/emission.h"

namespace weir {

/// Numbers the rows that agree in the leaves `partition`, in a hidden last leaf. It has no limit yet.
LogicalNode ranked(LogicalNode input, const std::vector<size_t>& partition, std::vector<SortKey> order, Timing timing,
                   QueryMode mode);

/// The rows that `sort` would give for each value of `partition`, with their number in a hidden last leaf.
LogicalNode first_rows(LogicalNode input, const std::vector<size_t>& partition, const Sort& sort, QueryMode mode);

/// The first row for each value of `partition`, which becomes the key.
LogicalNode first_row_of_each(LogicalNode input, const std::vector<size_t>& partition, std::vector<SortKey> order,
                              Timing timing, QueryMode mode);

/// The latest row for each value of these visible leaves, which become the key, unless they are the key already.
LogicalNode latest_rows(LogicalNode input, const std::vector<size_t>& key, QueryMode mode);

/// For rows that a step holds back until their window is over.
void keep_only_window_time(Shape& shape);

/// Drops the hidden leaves that are no part of the key.
LogicalNode all_columns(LogicalNode input);
/// The same, but it also keeps the leaves of `order`, which it makes name them in their new places.
LogicalNode all_columns(LogicalNode input, std::vector<SortKey>& order);

/// Adds keys so that no two rows tie: a stream's rows go by their arrival, and others by their remaining columns.
void break_ties(std::vector<SortKey>& order, const Shape& rows);

/// If the result leaves out part of its key, but is a Top-N that shows its partition and its number, makes those the
/// key.
void prefer_visible_key(LogicalNode& root);

}  // namespace weir
