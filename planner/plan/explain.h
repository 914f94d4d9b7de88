#pragma once

#include "planner/plan/physical_plan.h"

namespace weir {

struct OperatorText {
  std::string name;
  std::string detail;
  size_t parallelism = 1;
  std::vector<std::string> notes{};
  /// The operators that it reads.
  std::vector<size_t> sources{};
};

/// In the order in which rows pass them: the scans, each step, and the output. An aggregate is two, with its exchange.
std::vector<OperatorText> describe_operators(const PhysicalPlan& plan, size_t threads);

/// A line an operator and one a note, from the output down to the scans. What several read is spelt out once.
std::vector<std::string> explain(std::span<const OperatorText> operators);

}  // namespace weir
