#pragma once

#include "planner/plan/physical_plan.h"

namespace weir {

/// An input of a step at which rows can be late.
struct JudgedInput {
  OperatorId step{};
  size_t port = 0;
  const LogicalNode* rows = nullptr;
  size_t time = 0;
  /// Whether a row comes once for each of its windows, and is reported once.
  bool is_labelled = false;
};

/// Only a stream's own rows are judged, by their event time; further up, nothing is late.
std::vector<JudgedInput> judged_inputs(OperatorId step, const LogicalNode& node);

/// The columns of all of them, those of one name and type as one, and with several, `late_input` to tell them apart.
LateOutput late_output(std::span<const JudgedInput> inputs);

}  // namespace weir
