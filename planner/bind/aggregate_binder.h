#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/plan/logical_plan.h"

namespace weir {

/// `binder` is over the rows that are aggregated, and `order` is theirs.
AggregateCall bind_aggregate_call(const ast::Call& call, const Signature& signature, const ExpressionBinder& binder,
                                  std::vector<SortKey> order);

/// `SUM(DISTINCT x)`, for messages and the names of hidden leaves.
std::string to_string(const AggregateCall& call, const Schema& leaves);

/// What a `CREATE AGGREGATE` defines.
Signature bind_user_aggregate(const ast::CreateAggregate& create, const Builtins& builtins, const TimeZone& zone);

std::vector<SortKey> ascending(const std::vector<size_t>& leaves);

}  // namespace weir
