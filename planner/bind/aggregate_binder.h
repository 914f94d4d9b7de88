#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/plan/logical_plan.h"

namespace weir {

/// The default order of the rows that are aggregated. It applies to calls with no `ORDER BY`, and breaks the ties of
/// others.
struct RowOrder {
  std::vector<Ranking> rankings{};
  /// Whether the rows can change. They then have no order of arrival, so calls go by their values where they can.
  bool prefers_values = false;
  /// Whether `rankings` follow time or arrival. If false, they are only the rows' key, whose order means nothing.
  bool is_by_time = true;
};

/// Returns the default order for the rows that `GROUP BY` groups. `window_time` is the leaf that assigns them to
/// windows.
RowOrder order_of_rows(const Shape& rows, std::optional<size_t> window_time, uint32_t dialect);
std::vector<Ranking> rankings_in(const Shape& rows, std::span<const SortKey> order);

/// `binder` must bind over the rows that are aggregated.
AggregateCall bind_aggregate_call(const ast::Call& call, const Signature& signature, const ExpressionBinder& binder,
                                  const RowOrder& order);

}  // namespace weir
