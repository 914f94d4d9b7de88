#pragma once

#include "planner/plan/physical_plan.h"

namespace weir {

/// Returns the shape in which an upsert sink writes the result of `plan`. Some results change but have a key with a
/// part that no `SELECT` can name, such as the number of each copy in `EXCEPT ALL`. All parts of such a key that are
/// not selected become further columns, `_key1`, `_key2` and so on. Any other result keeps its shape.
Shape with_unnamed_key_shown(const PhysicalPlan& plan);

/// Whether one of those further columns may hold the number of a row in its stream. Another run would use the same
/// numbers for other rows, so such a sink must not write beside rows that it is told to keep.
bool shows_row_numbers(const PhysicalPlan& plan);

}  // namespace weir
