#pragma once

#include "executor/column/batch.h"
#include "planner/logical_plan.h"

namespace weir {

/// `ORDER BY` and `LIMIT`, for queries that end. With a limit it holds only about that many rows.
class Sorter {
 public:
  Sorter(const Sort& sort, size_t batch_rows)
      : sort_(sort), batch_rows_(batch_rows), remaining_(sort.limit.value_or(SIZE_MAX)) {}

  /// Takes an epoch's rows, and returns those that can go on.
  std::vector<Batch> run(std::vector<Batch> input, bool ended);

  /// Whether no further input can add to the output.
  bool is_full() const { return remaining_ == 0; }

 private:
  std::vector<Batch> first_rows(std::vector<Batch> input);
  void sort_held();
  bool comes_before(RowLocation a, RowLocation b) const;

  const Sort& sort_;
  size_t batch_rows_;
  size_t remaining_;
  std::vector<Batch> held_;
};

}  // namespace weir
