#pragma once

#include <functional>

#include "executor/dataflow/pipeline.h"

namespace weir {

/// Gives the epochs of one input, and then nothing.
using EpochSource = std::function<std::optional<Epoch>()>;

/// Reads one source for each input of `plan`, and skips sources that are null. Looked-up tables are read first. After
/// that it reads whichever input has the lowest watermark, so that a join holds few rows. `visit` gets each epoch with
/// the index of its source, and returns whether it wants more.
///
/// A plan that forgets keys is read in order of arrival instead, because its results depend on the clock.
void read_in_step(const PhysicalPlan& plan, std::vector<EpochSource> sources,
                  const std::function<bool(size_t, Epoch)>& visit);

}  // namespace weir
