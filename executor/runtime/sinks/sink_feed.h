#pragma once

#include "executor/dataflow/live_view.h"
#include "planner/shape/partial_rows.h"

namespace weir {

/// The rows that a sink writes: those of a view, or its late rows.
struct SinkFeed {
  CatalogEntryPtr entry;
  std::shared_ptr<LiveView> view;

  const SinkDefinition& definition() const { return *entry->sink(); }

  // The rest is for the apply thread.

  ResultTable& result() const { return view->result(definition().feed.source); }
  /// Returns the `SinkPosition::generation`, which is the same for every sink of the same rows.
  uint64_t generation() const;
  /// See `LiveView::partial_until`. Late rows are passed on unchanged, so none of them is partial.
  Instant partial_until() const {
    return definition().feed.source == Scan::Source::late ? start_of_time : view->partial_until();
  }
  /// Converts the view's record of expired rows into a bound on the target's time column.
  ExpiredBound bound_of(const ExpiredRows& expired) const;
};

/// Tells which of a target's rows have expired from the view. It is asked about each row once, in the target's order.
class ExpiryTest {
 public:
  explicit ExpiryTest(ExpiredBound bound) : bound_(bound) {}

  bool has_expired(const StoredRow& row) {
    if (!row.time || *row.time > bound_.until) return false;
    return *row.time < bound_.until || !bound_.ties || ties_seen_++ < *bound_.ties;
  }

 private:
  ExpiredBound bound_;
  uint64_t ties_seen_ = 0;
};

/// Whether the row may lack input. See `LiveView::partial_until`.
bool is_partial(const SinkDefinition& sink, Instant partial_until, const Batch& batch, Row row);

}  // namespace weir
