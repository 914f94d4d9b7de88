#pragma once

#include "executor/operator/exchange.h"
#include "executor/platform/task_runner.h"
#include "executor/state/scratch_pages.h"
#include "executor/state/state_store.h"

namespace weir {

/// The input of a step whose state has outgrown memory, in a query whose result is needed only at the end.
///
/// Reading a key's state from disk for each row would be slow. So the rows wait on disk, split by key group. When the
/// input has ended the groups run one after another, and each has all the memory for its own state.
class PostponedInput {
 public:
  using Times = std::span<const Frontier>;

  PostponedInput(StateStore& store, size_t groups);

  /// Keeps the rows of one epoch, after which the step's inputs have come to `times`.
  void add(std::span<const KeyedBatch> input, Times times, TaskRunner& runner);
  /// Calls `run` for each epoch in which the group had rows, in order, and then forgets those rows.
  void replay(size_t group, const std::function<void(std::span<const KeyedBatch>, Times)>& run);

 private:
  std::vector<std::unique_ptr<ScratchPages>> groups_;
};

}  // namespace weir
