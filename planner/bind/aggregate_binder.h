#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/plan/logical_plan.h"

namespace weir {

/// The order of the rows that are aggregated, for calls that set none, and for their ties.
struct RowOrder {
  std::vector<Ranking> rankings{};
  /// Whether the rows can change. They then have no order of arrival.
  bool prefers_values = false;
  /// Whether `rankings` go by time or arrival, and not just by whatever is the rows' key.
  bool is_by_time = true;
};

/// For rows that `GROUP BY` groups. `window_time` is the leaf that places them in its windows.
RowOrder order_of_rows(const Shape& rows, std::optional<size_t> window_time, uint32_t dialect);
std::vector<Ranking> rankings_in(const Shape& rows, std::span<const SortKey> order);

/// `binder` is over the rows that are aggregated.
AggregateCall bind_aggregate_call(const ast::Call& call, const Signature& signature, const ExpressionBinder& binder,
                                  const RowOrder& order);

}  // namespace weir
