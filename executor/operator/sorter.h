#pragma once

#include "executor/operator/keyed_step.h"
#include "executor/operator/sorted_runs.h"

namespace weir {

/// Applies `ORDER BY`, `LIMIT` and `OFFSET` in a query that ends. With a limit, it holds only about that many rows.
/// Rows that do not fit in memory go to disk.
class Sorter {
 public:
  /// The sorter holds at most `most_bytes` in memory.
  Sorter(const Sort& sort, const StepPlace& place, const StateHome& home, size_t most_bytes);

  /// Takes more input, and emits the rows whose place is certain.
  void run(std::vector<Batch> input, bool ended, Output& out);
  /// Whether no further input can add to the output.
  bool is_full() const { return remaining_ == 0; }
  bool has_spilled() const { return records_ != nullptr; }

 private:
  std::vector<Batch> first_rows(std::vector<Batch> input);
  void give(std::vector<Batch> rows, Output& out);
  void sort_held(Output& out);
  bool comes_before(RowLocation a, RowLocation b) const;
  void spill(Output& out);
  void give_spilled(Output& out);

  const Sort& sort_;
  StepPlace place_;
  size_t most_bytes_;
  /// How many rows are still wanted, including those that the offset skips.
  size_t remaining_;
  size_t to_skip_;
  std::vector<Batch> held_;
  Reservation room_;

  /// `spilled_` lists the leaves that spilled rows have. `records_` encodes such a row, and is null until the first
  /// spill.
  StoredInput spilled_;
  EvaluatorPtr records_;
  /// Unset if there is no disk to spill to.
  std::optional<SortedRuns> runs_;
};

}  // namespace weir
