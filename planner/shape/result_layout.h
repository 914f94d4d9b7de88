#pragma once

#include "planner/plan/step_parts.h"
#include "planner/shape/shape.h"

namespace weir {

struct LogicalNode;

/// What a result tells its clients about its columns, so that they need not guess.
struct ResultLayout {
  struct Order {
    /// None if it is by something that is not selected.
    std::optional<std::string> column;
    SortKey key;
  };

  /// The columns that tell its rows apart. None if those are not all selected.
  std::vector<std::string> key{};
  /// The column that says when a row is about.
  std::optional<std::string> time{};
  std::vector<Order> order{};
};

ResultLayout layout_of(const Shape& rows);
/// `order` is that of the query's own `ORDER BY`.
ResultLayout layout_of(const LogicalNode& result, std::span<const SortKey> order);

}  // namespace weir
