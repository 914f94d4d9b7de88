#pragma once

#include "planner/plan/physical_plan.h"

namespace weir {

/// An input of a step at which rows can be late.
struct JudgedInput {
  OperatorId step{};
  size_t port = 0;
  const LogicalNode* rows = nullptr;
  size_t time = 0;
  /// Whether the input repeats a row for each of its windows. A late row is still reported only once.
  bool is_labelled = false;
};

/// Returns the inputs of `node` at which rows can be late. Only a stream's own rows can be late, and only by event
/// time.
std::vector<JudgedInput> judged_inputs(OperatorId step, const LogicalNode& node);

/// Lays out the late rows of all `inputs` as one table. Columns with the same name and type are merged. With several
/// inputs, the column `late_input` says where each row came from.
LateOutput late_output(std::span<const JudgedInput> inputs);

}  // namespace weir
