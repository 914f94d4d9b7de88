#pragma once

#include "executor/session/statement.h"

namespace weir {

/// Gives a query's rows to its receiver. While the memory budget has room, they go in large batches, which are
/// formatted in parallel. Otherwise they go a few at a time, so that many slow clients hold little memory.
class RowGiver {
 public:
  RowGiver(const StatementContext& context, std::shared_ptr<MemoryBudget> budget)
      : context_(context), room_(std::move(budget)) {}

  /// Returns how many bytes the query should read at once.
  size_t page_bytes();
  void give(std::span<const Batch> batches);

 private:
  void give_in_slices(const Batch& batch);

  const StatementContext& context_;
  Reservation room_;
  size_t given_bytes_ = 0;
};

}  // namespace weir
