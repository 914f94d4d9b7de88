#pragma once

#include "planner/plan/step_parts.h"
#include "planner/shape/shape.h"

namespace weir {

struct LogicalNode;

/// What a result tells its clients about its columns, so that they need not guess.
struct ResultLayout {
  struct Order {
    /// Unset if the rows are sorted by something that is not selected.
    std::optional<std::string> column;
    SortKey key;
  };

  /// The columns of the result's key. Empty if they are not all selected.
  std::vector<std::string> key{};
  /// The column that holds a row's time, such as `window_start`.
  std::optional<std::string> time{};
  std::vector<Order> order{};
};

ResultLayout layout_of(const Shape& rows);
/// `order` is the query's own `ORDER BY`.
ResultLayout layout_of(const LogicalNode& result, std::span<const SortKey> order);

}  // namespace weir
