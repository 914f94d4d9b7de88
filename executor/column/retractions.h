#pragma once

#include "executor/column/batch.h"

namespace weir {

/// Returns the same changes with all retractions first. No batch mixes retractions and additions. A row that is added
/// and then retracted is left out. Set `are_net` if no such pair can occur, to skip the search for them.
std::vector<Batch> retractions_first(std::vector<Batch> batches, bool are_net = false);

/// Whether a batch from `retractions_first` holds retractions.
inline bool is_of_retractions(const Batch& batch) {
  return !batch.rows().empty() && batch.state(batch.rows()[0]) == RowState::retracted;
}

}  // namespace weir
