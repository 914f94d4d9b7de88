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
  /// Its queries' accounts lead to this one.
  const std::shared_ptr<MemoryBudget> memory;

  // Each counts for as long as the result lives, and throws a UserError at its limit.
  std::shared_ptr<void> begin_request() {
    return take(requests_, limits.requests, "requests at once", "--scope-requests");
  }
  std::shared_ptr<void> begin_subscription() {
    return take(subscriptions_, limits.subscriptions, "subscriptions", "--scope-subscriptions");
  }

  /// A request of any size is let in while the scope is within its rate, and the next then waits for that to be made
  /// up.
  void check_can_send(Duration now);
  void count_sent(size_t rows);

  /// Has that work cancelled once it runs for too long, or the scope holds too much memory.
  void guard(const Cancellation& work) const;

  bool is_at_rest(Duration now);

 private:
  std::shared_ptr<void> take(std::atomic<size_t>& count, size_t most, std::string_view what, std::string_view flag);

  std::atomic<size_t> requests_ = 0;
  std::atomic<size_t> subscriptions_ = 0;
  std::mutex mutex_;
  /// When the rows that it has sent would have been through at its rate.
  Duration sent_until_{};
};

inline UserError body_too_large_for(const Tenant& tenant) {
  return {ErrorCode::limit, over_limit("the request body", tenant.limits.body_bytes(), "an eighth of --scope-memory")};
}

/// An error about stored rows, files or services could tell of what a scope may not see, so it is made general.
UserError for_tenant(UserError error);

/// Thread-safe.
class Tenants {
 public:
  Tenants(const ScopeLimits& limits, std::shared_ptr<MemoryBudget> budget)
      : limits_(limits), budget_(std::move(budget)) {}

  /// The same for equal scopes.
  std::shared_ptr<Tenant> find_or_add(TokenScope scope, Duration now);

 private:
  const ScopeLimits limits_;
  const std::shared_ptr<MemoryBudget> budget_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Tenant>> by_id_;
  size_t next_sweep_ = 0;
};

}  // namespace weir
