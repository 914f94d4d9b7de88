#pragma once

#include "executor/operator/exchange.h"
#include "executor/platform/task_runner.h"
#include "executor/state/state_table.h"

namespace weir {

/// The input of a step whose state has outgrown memory, in a query whose result is needed only at the end.
///
/// Reading a key's state from disk for each row would be slow. So the rows wait on disk, split by key group. When the
/// input has ended the groups run one after another, and each has all the memory for its own state.
class PostponedInput {
 public:
  using Times = std::span<const Frontier>;

  PostponedInput(StateHome home, size_t groups) : home_(std::move(home)), unwritten_(groups) {}
  PostponedInput(const PostponedInput&) = delete;
  PostponedInput& operator=(const PostponedInput&) = delete;
  ~PostponedInput() { home_.store->discard(home_.prefix); }

  /// Keeps the rows of one epoch, after which the step's inputs have come to `times`.
  void add(std::span<const KeyedBatch> input, Times times, TaskRunner& runner);
  /// Calls `run` for each epoch in which the group had rows, in order.
  void replay(size_t group, const std::function<void(std::span<const KeyedBatch>, Times)>& run);

 private:
  static std::string page_name(size_t write, size_t group) { return sortable(write) + sortable(group); }

  StateHome home_;
  /// One page for each group. They are written together, so the store gets its keys in order and need not merge its
  /// files.
  std::vector<ByteWriter> unwritten_;
  size_t writes_ = 0;
};

}  // namespace weir
