#include "executor/commit/stream_claims.h"

#include "planner/catalog/catalog.h"

namespace weir {

std::shared_ptr<void> StreamClaims::claim(std::vector<std::string> targets, std::vector<CatalogEntryPtr> reads,
                                          const Cancellation& cancellation) {
  std::shared_ptr<void> held;
  std::unique_lock lock(mutex_);
  const auto own = claims_.insert(claims_.end(), {std::move(targets), std::move(reads)});
  held = std::shared_ptr<void>(this, [own](StreamClaims* self) {
    const std::lock_guard releasing(self->mutex_);
    self->claims_.erase(own);
    self->released_.notify_all();
  });
  const auto reads_target = [](const Claim& reader, const Claim& writer) {
    return std::ranges::any_of(writer.targets,
                               [&](const std::string& target) { return leads_to(reader.reads, target); });
  };
  released_.wait(lock, cancellation.token(), [&] {
    return std::none_of(claims_.begin(), own,
                        [&](const Claim& other) { return reads_target(other, *own) || reads_target(*own, other); });
  });
  cancellation.check();
  return held;
}

}  // namespace weir
