#pragma once

#include <string>

#include "planner/plan/physical_plan.h"

namespace weir {

/// Returns text that is equal for two plans only if they compute the same rows from their inputs. Columns go by name,
/// so the text of a query stays the same when its stream gets a column that it does not read.
std::string query_signature(PhysicalPlan plan);

}  // namespace weir
