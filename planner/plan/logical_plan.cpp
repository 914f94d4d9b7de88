#include "planner/plan/logical_plan.h"

#include <fmt/core.h>

namespace weir {

size_t height_above(std::span<const LogicalNode> inputs) {
  constexpr size_t most = 1000;
  size_t below = 0;
  for (const LogicalNode& input : inputs) below = std::max(below, input.height);
  if (below >= most)
    throw UserError(ErrorCode::limit,
                    fmt::format("the query's joins and subqueries put over {} steps on top of each other", most), {},
                    "move some of them into a materialized view");
  return below + 1;
}

}  // namespace weir
