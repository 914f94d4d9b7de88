#pragma once

#include "planner/physical_plan.h"

namespace weir {

struct OperatorText {
  std::string name;
  std::string detail;
  size_t parallelism = 1;
  std::vector<std::string> notes{};
};

/// In the order in which rows pass them: the scan, each step, and the output. An aggregate is two, with its exchange.
std::vector<OperatorText> describe_operators(const PhysicalPlan& plan, size_t threads);

/// A line an operator and one a note, from the output down to the scan.
std::vector<std::string> explain(std::span<const OperatorText> operators);

}  // namespace weir
