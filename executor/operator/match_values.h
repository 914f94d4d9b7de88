#pragma once

#include "executor/aggregate/accumulators.h"
#include "executor/operator/pattern_search.h"
#include "executor/operator/stored_rows.h"

namespace weir {

/// Computes the leaves of some `MatchTerms` for many paths at once. It is for one thread.
class MatchValues {
 public:
  /// `plan`, `terms` and `input` must outlive it.
  MatchValues(const Match& plan, const MatchTerms& terms, const Schema& input, size_t batch_rows);

  /// One row for each place, of which there are at most `batch_rows`. It has at least the `needed` leaves.
  Batch rows_for(std::span<const PathPlace> places, const std::vector<bool>& needed, ValueErrors& errors);

  /// Frees the aggregates that it has kept for paths, so that each has only its newest rows added.
  void clear();

  /// The aggregates of a path's first rows, kept from one epoch to the next so that a long match is not added up again.
  struct Saved {
    EntryId entry;
    uint32_t rows;
  };
  std::vector<Saved> save(std::span<const PatternPath> paths);
  /// Gives them back to the same paths, once.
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

  /// They read a row's leaves, and then the number of its variable.
  std::vector<AggregateCall> calls_;
  std::vector<EvaluatorPtr> call_inputs_;
  Accumulators accumulators_;
  StateTable totals_;
  StateTable saved_;
  /// Gives each of its entries a key, without which it could not be erased.
  uint64_t saved_count_ = 0;
  uint64_t generation_ = 1;
  StoredRowWriter waiting_rows_;
  std::vector<Update> updates_;
};

}  // namespace weir
