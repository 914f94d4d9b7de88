#pragma once

#include "planner/plan/physical_plan.h"

namespace weir {

/// Works out which leaves each input must give, each projection compute and each step store.
void prune_columns(PhysicalPlan& plan, bool keep_key);

}  // namespace weir
