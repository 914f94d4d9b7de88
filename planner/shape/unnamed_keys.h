#pragma once

#include "planner/plan/physical_plan.h"

namespace weir {

/// Returns the shape in which an upsert sink writes the result of `plan`. Some results change but have a key that no
/// `SELECT` can name, such as the number of each copy in `EXCEPT ALL`. Those parts of the key become further columns,
/// `_key1`, `_key2` and so on. Any other result keeps its shape.
///
/// The number of a stream's row never becomes such a column. Another run would use the same numbers for other rows, and
/// so overwrite rows that its sink was told to keep.
Shape with_unnamed_key_shown(const PhysicalPlan& plan);

}  // namespace weir
