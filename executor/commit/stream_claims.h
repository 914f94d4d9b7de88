#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "executor/platform/cancellation.h"
#include "planner/plan/physical_plan.h"

namespace weir {

/// Makes statements that read and then write take turns, wherever one writes what another reads. Thread-safe.
class StreamClaims {
 public:
  /// Waits until no earlier claim conflicts with this one. The claim lasts as long as the returned pointer, which must
  /// not outlive this object.
  std::shared_ptr<void> claim(std::vector<std::string> targets, std::vector<CatalogEntryPtr> reads,
                              const Cancellation& cancellation);

 private:
  struct Claim {
    std::vector<std::string> targets;
    std::vector<CatalogEntryPtr> reads;
  };

  std::mutex mutex_;
  std::condition_variable_any released_;
  /// The claims in the order in which they were made. Each waits only for earlier ones.
  std::list<Claim> claims_;
};

}  // namespace weir
