#pragma once

#include "executor/column/batch.h"

namespace weir {

/// Returns the same changes with all retractions first, in batches of only retractions or none. A row that is added and
/// then retracted is left out, unless they are known to be `net`.
std::vector<Batch> retractions_first(std::vector<Batch> batches, bool are_net = false);

/// For a batch that `retractions_first` has given.
inline bool is_of_retractions(const Batch& batch) {
  return !batch.rows().empty() && batch.state(batch.rows()[0]) == RowState::retracted;
}

}  // namespace weir
