#pragma once

#include "planner/plan/physical_plan.h"

namespace weir {

/// Works out which leaves each input must decode, each projection must compute and each step must store. With
/// `keep_key`, the output keeps its hidden leaves too.
void prune_columns(PhysicalPlan& plan, bool keep_key);

}  // namespace weir
