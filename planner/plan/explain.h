#pragma once

#include "planner/plan/physical_plan.h"

namespace weir {

struct OperatorText {
  std::string name;
  std::string detail;
  size_t parallelism = 1;
  std::vector<std::string> notes{};
  /// The indexes of the operators that this one reads.
  std::vector<size_t> sources{};
};

/// Describes the scans, then each step, then the output. An aggregate gives two operators: an exchange and the
/// aggregate.
std::vector<OperatorText> describe_operators(const PhysicalPlan& plan, size_t threads);

/// Returns one line for each operator and each note, from the output down to the scans. An operator with several
/// readers is printed in full only once.
std::vector<std::string> explain(std::span<const OperatorText> operators);

}  // namespace weir
