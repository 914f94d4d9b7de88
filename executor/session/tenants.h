#pragma once

#include <map>
#include <mutex>

#include "executor/platform/cancellation.h"
#include "executor/platform/memory_budget.h"
#include "executor/runtime/engine_options.h"
#include "planner/catalog/token_scope.h"

namespace weir {

/// A scope, and what all bearers of tokens with that scope are using together. Thread-safe.
class Tenant : public std::enable_shared_from_this<Tenant> {
 public:
  Tenant(TokenScope own_scope, const ScopeLimits& own_limits, std::shared_ptr<MemoryBudget> whole);

  const TokenScope scope;
  const ScopeLimits limits;
  /// The scope's memory account, which includes the accounts of all its queries.
  const std::shared_ptr<MemoryBudget> memory;

  // Each counts one use for as long as the returned pointer lives. It throws a UserError if the scope is at its limit.
  std::shared_ptr<void> begin_request() {
    return take(requests_, limits.requests, "requests at once", "--scope-requests");
  }
  std::shared_ptr<void> begin_subscription() {
    return take(subscriptions_, limits.subscriptions, "subscriptions", "--scope-subscriptions");
  }

  /// Throws a UserError if the scope is over its rate of rows. A request of any size passes while the scope is within
  /// its rate. Later requests are then refused until the rate has caught up.
  void check_can_send(Duration now);
  void count_sent(size_t rows);

  /// Makes `work` cancel itself once it runs for too long, or the scope holds too much memory.
  void guard(const Cancellation& work) const;

  bool is_at_rest(Duration now);

 private:
  std::shared_ptr<void> take(std::atomic<size_t>& count, size_t most, std::string_view what, std::string_view flag);

  std::atomic<size_t> requests_ = 0;
  std::atomic<size_t> subscriptions_ = 0;
  std::mutex mutex_;
  /// The time at which the rows sent so far would be done, had they been sent at the scope's rate.
  Duration sent_until_{};
};

inline UserError body_too_large_for(const Tenant& tenant) {
  return {ErrorCode::limit, over_limit("the request body", tenant.limits.body_bytes(), "an eighth of --scope-memory")};
}

/// Replaces an error about stored rows, files or services with a general one, since it could reveal what a scope may
/// not see.
UserError for_tenant(UserError error);

/// The tenants that are in use. Thread-safe.
class Tenants {
 public:
  Tenants(const ScopeLimits& limits, std::shared_ptr<MemoryBudget> budget)
      : limits_(limits), budget_(std::move(budget)) {}

  /// Returns the same tenant for equal scopes.
  std::shared_ptr<Tenant> find_or_add(TokenScope scope, Duration now);

 private:
  const ScopeLimits limits_;
  const std::shared_ptr<MemoryBudget> budget_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Tenant>> by_id_;
  size_t next_sweep_ = 0;
};

}  // namespace weir
