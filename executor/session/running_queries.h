#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "executor/platform/cancellation.h"
#include "executor/platform/memory_budget.h"
#include "planner/catalog/catalog.h"

namespace weir {

/// A statement or subscription that is under way. It is listed for as long as it lives. Thread-safe.
class RunningQuery {
 public:
  RunningQuery(uint64_t query_id, std::string_view text, Instant start, std::stop_token unwanted);

  const uint64_t id;
  /// The text may contain secrets, which must be hidden before it is shown.
  const std::string sql;
  const Instant started_at;
  const Cancellation cancellation;
  /// How many rows it has given so far.
  std::atomic<uint64_t> rows = 0;
  /// Set this to take the query off the list while something still points to it.
  std::atomic<bool> has_ended = false;

  /// Sets the account that `memory_bytes` reports. Subscriptions that share a query also share its account.
  void set_account(std::shared_ptr<const MemoryBudget> account);
  size_t memory_bytes() const;
  /// Records the objects that the query reads. Dropping one of them cancels the query.
  void set_reads(std::vector<CatalogEntryPtr> reads);
  bool reads(std::string_view name) const;

 private:
  std::stop_callback<std::function<void()>> on_unwanted_;
  mutable std::mutex mutex_;
  std::shared_ptr<const MemoryBudget> account_;
  std::vector<CatalogEntryPtr> reads_;
};

/// What `sys.queries` lists. Thread-safe.
class RunningQueries {
 public:
  /// Each `SELECT` holds a thread and a little memory however slow its client is, so their number has a limit.
  static constexpr size_t most_selects = 1024;

  explicit RunningQueries(const MemoryBudget& budget);

  /// Counts one `SELECT` for as long as the returned pointer lives. Throws a UserError if too many are running.
  std::shared_ptr<void> take_turn_to_select();
  /// Lists a new query, which a stop request on `unwanted` cancels. The query may outlive this list.
  std::shared_ptr<RunningQuery> begin(std::string_view sql, Instant now, const std::stop_token& unwanted);
  /// Returns the queries in the order in which they began.
  std::vector<std::shared_ptr<RunningQuery>> list();
  /// Returns false if no running query has that id.
  bool cancel(uint64_t id);
  void cancel_readers_of(const CatalogEntry& dropped);
  /// Cancels all running queries, and all that begin later.
  void cancel_all();

 private:
  size_t allowed_selects_;
  std::atomic<size_t> selects_ = 0;
  std::mutex mutex_;
  std::vector<std::weak_ptr<RunningQuery>> queries_;
  uint64_t last_id_ = 0;
  bool is_closing_ = false;
};

}  // namespace weir
