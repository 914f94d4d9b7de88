#include "executor/commit/stream_claims.h"

#include "planner/catalog/catalog.h"

namespace weir {

std::shared_ptr<void> StreamClaims::claim(std::string target, std::vector<CatalogEntryPtr> reads,
                                          const Cancellation& cancellation) {
  std::shared_ptr<void> held;
  std::unique_lock lock(mutex_);
  const auto own = claims_.insert(claims_.end(), {std::move(target), std::move(reads)});
  held = std::shared_ptr<void>(this, [own](StreamClaims* self) {
    const std::lock_guard releasing(self->mutex_);
    self->claims_.erase(own);
    self->released_.notify_all();
  });
  released_.wait(lock, cancellation.token(), [&] {
    return std::none_of(claims_.begin(), own, [&](const Claim& other) {
      return leads_to(other.reads, own->target) || leads_to(own->reads, other.target);
    });
  });
  cancellation.check();
  return held;
}

}  // namespace weir
