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

/// What binding one query and its subqueries shares and collects.
struct QueryContext {
  const Catalog& catalog;
  QueryMode mode;
  const Settings& settings;
  /// Whether a materialized view that only passes rows on is read from their stream.
  bool sees_through_views = false;
  /// Whether a `SESSION` in `FROM` gives each row its session. If not, an aggregate must take its place.
  bool stores_sessions = false;
  std::vector<CatalogEntryPtr> reads{};
  /// Those that it scans, at any depth of plain views.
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

  /// A name can stand for a query that names another twice, and so on. This throws a UserError before that takes long.
  void count_query(Span span);
  /// The same for the steps that subqueries and grouping sets copy.
  void count_steps(size_t count, Span span);
};

/// The `ALLOWED LATENESS` and `EMIT` clauses in force. A query with no use for its own lends them to its input.
struct Timing {
  const ast::Lateness* lateness = nullptr;
  const ast::Emit* emit = nullptr;
  /// Whether the query above goes by event time, so that these rows should come in step with the watermark if they can.
  bool needs_watermark = false;
  /// While a query's `FROM` is bound: the clauses that it keeps for itself.
  const Timing* of_query = nullptr;
};

}  // namespace weir
