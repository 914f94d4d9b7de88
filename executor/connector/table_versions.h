#pragma once

#include <memory>
#include <vector>

#include "executor/connector/source.h"

namespace weir {

/// Reads all of `table` in each round, and gives what has changed in one step, for a stream that
/// planner/catalog/lookup_copies.h has declared. Of rows that agree in the leaves of `key`, if there are any, the last
/// counts.
std::shared_ptr<const FollowedSource> follow_versions(std::shared_ptr<const FiniteSource> table,
                                                      std::vector<size_t> key);

}  // namespace weir
