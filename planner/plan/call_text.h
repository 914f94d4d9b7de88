#pragma once

#include "planner/plan/logical_plan.h"

namespace weir {

/// These spell parts of steps as SQL, for `EXPLAIN`, signatures, messages and the names of hidden leaves.
std::string to_string(const AggregateCall& call, const Schema& leaves);
std::string to_string(const PositionCall& call, const Schema& leaves);
std::string to_string(const Frame& frame, const Schema& leaves);

}  // namespace weir
