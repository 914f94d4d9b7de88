#pragma once

#include "executor/aggregate/accumulators.h"
#include "executor/operator/pattern_search.h"
#include "executor/operator/stored_rows.h"

namespace weir {

/// Computes the leaves of some `MatchTerms` for many paths at once. Only one thread may use it.
class MatchValues {
 public:
  /// `plan`, `terms` and `input` must outlive this object.
  MatchValues(const Match& plan, const MatchTerms& terms, const Schema& input, size_t batch_rows);

  /// Returns one row for each place, with at least the `needed` leaves. There may be at most `batch_rows` places.
  Batch rows_for(std::span<const PathPlace> places, const std::vector<bool>& needed, ValueErrors& errors);

  /// Frees the aggregates that are cached for paths. While a path has such aggregates, only its newest rows are added
  /// to them.
  void clear();

  /// The aggregates of a path's first rows, kept from one epoch to the next so that a long match is not added up again.
  struct Saved {
    EntryId entry;
    uint32_t rows;
  };
  std::vector<Saved> save(std::span<const PatternPath> paths);
  /// Gives saved aggregates back to the paths that they came from. Each can be restored only once.
  void restore(std::span<const Saved> saved, std::span<PatternPath> paths);
  void drop_saved() { saved_.clear(); }

 private:
  void add_pick(const RowPick& pick, std::span<const PathPlace> places, Batch& batch) const;
  void add_calls(std::span<const PathPlace> places, Batch& batch, ValueErrors& errors);
  void add_waiting_rows(ValueErrors& errors);

  const MatchTerms& terms_;
  const std::vector<size_t>& kept_;
  const Schema& input_;
  size_t batch_rows_;
  std::string no_row_;

  /// These calls read a row's leaves, followed by the number of the row's variable.
  std::vector<AggregateCall> calls_;
  std::vector<EvaluatorPtr> call_inputs_;
  Accumulators accumulators_;
  StateTable totals_;
  StateTable saved_;
  /// Numbers the entries of `saved_`. An entry needs a key, or it could not be erased.
  uint64_t saved_count_ = 0;
  uint64_t generation_ = 1;
  StoredRowWriter waiting_rows_;
  std::vector<Update> updates_;
};

}  // namespace weir
