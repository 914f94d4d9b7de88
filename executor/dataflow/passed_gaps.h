#pragma once

#include "executor/storage/commit.h"
#include "planner/catalog/definitions.h"

namespace weir {

/// Whether `plan` has the same result from `clock` on, with or without the rows that `gap` says are missing from one of
/// its inputs. That is sure only if all of those rows would fail a condition on `NOW()` before any step stored them.
/// The condition must compare the event time of `stream`, which that input reads, because a gap records no other
/// column.
bool has_clock_passed_gap(const PhysicalPlan& plan, size_t input, const StreamDefinition& stream, const InputGap& gap,
                          Instant clock);

}  // namespace weir
