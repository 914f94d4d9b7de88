#pragma once

#include <functional>

#include "executor/dataflow/pipeline.h"

namespace weir {

/// Gives the epochs of one input, and then nothing.
using EpochSource = std::function<std::optional<Epoch>()>;

/// Reads one source for each input of `plan`: the tables that it looks up, and then always on where the watermark is
/// lowest, so that a join holds few rows. Empty sources are left out. `visit` gets an epoch with the index of its
/// source, and returns whether it wants more.
void read_in_step(const PhysicalPlan& plan, std::vector<EpochSource> sources,
                  const std::function<bool(size_t, Epoch)>& visit);

}  // namespace weir
