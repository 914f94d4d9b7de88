#pragma once

#include "planner/catalog/catalog.h"
#include "planner/catalog/settings.h"

namespace weir {

enum class QueryMode : uint8_t {
  /// Reads what is there and gives final rows only, so nothing in it retracts.
  one_off,
  /// Reads what is there and gives every change.
  changelog,
  /// Runs until it is dropped.
  continuous,
};

/// The state that is shared while one query and its subqueries are bound.
struct QueryContext {
  const Catalog& catalog;
  QueryMode mode;
  const Settings& settings;
  /// Whether a materialized view that only passes a stream's rows on is expanded, so that the query reads the stream
  /// itself.
  bool sees_through_views = false;
  /// Whether a `SESSION` in `FROM` stores its rows to assign their sessions. If not, an aggregate must replace that
  /// step.
  bool stores_sessions = false;
  std::vector<CatalogEntryPtr> reads{};
  /// The streams that the query scans, directly or through plain views.
  std::vector<CatalogEntryPtr> streams{};
  bool reads_arrival = false;
  std::vector<std::string> notices{};
  Duration publish_every{};
  size_t queries = 0;
  size_t copied_steps = 0;
  bool has_subqueries = false;
  /// See `PhysicalPlan::hides_notices`.
  bool hides_notices = false;
  /// The outermost query, and the order of its rows.
  const ast::Query* outermost = nullptr;
  std::vector<SortKey> order{};

  /// Counts one query, and throws a UserError if there are too many. Views and `WITH` entries can expand exponentially.
  void count_query(Span span);
  /// Counts the steps that subqueries and grouping sets copy, and throws a UserError if there are too many.
  void count_steps(size_t count, Span span);
};

/// The `ALLOWED LATENESS` and `EMIT` clauses in force. A query that does not use its own clauses passes them to its
/// input.
struct Timing {
  const ast::Lateness* lateness = nullptr;
  const ast::Emit* emit = nullptr;
  /// Whether the query above goes by event time, so that these rows should come in step with the watermark if they can.
  bool needs_watermark = false;
  /// While a query's `FROM` is bound, this points to the clauses that apply to the query itself.
  const Timing* of_query = nullptr;
};

}  // namespace weir
