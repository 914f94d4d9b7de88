#pragma once

#include <memory>
#include <vector>

#include "executor/connector/source.h"

namespace weir {

/// Returns a source that reads all of `table` in each round, and gives the changes as one step. It feeds a stream that
/// planner/catalog/lookup_copies.h has declared. If `key` is not empty, only the last row with each key counts.
std::shared_ptr<const FollowedSource> follow_versions(std::shared_ptr<const FiniteSource> table,
                                                      std::vector<size_t> key);

}  // namespace weir
