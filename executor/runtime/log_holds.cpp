#include "executor/runtime/log_holds.h"

#include <fmt/core.h>

namespace weir {

std::shared_ptr<const LogHold> LogHolds::hold(const Stream& stream, LogPosition position, std::string holder) {
  std::erase_if(holds_, [](const auto& other) { return other.expired(); });
  auto hold =
      std::make_shared<const LogHold>(LogHold{stream.id, position, stream.retained.end().bytes, std::move(holder)});
  holds_.push_back(hold);
  return hold;
}

void LogHolds::add_to(LogNeeds& needs) const {
  for (const auto& weak : holds_) {
    if (const auto hold = weak.lock())
      needs.streams[hold->stream] = std::min(needs.first_of(hold->stream), hold->position);
  }
}

std::optional<UserError> LogHolds::refusal_for(const Stream& stream) const {
  const uint64_t cap = stream.definition().retention_bytes;
  for (const auto& weak : holds_) {
    const auto hold = weak.lock();
    if (!hold || hold->stream != stream.id || hold->holder.empty() || stream.retained.end().bytes - hold->bytes < cap)
      continue;
    return UserError(
        ErrorCode::disk_full,
        fmt::format("the stream {} is at its 'retention.bytes' of {}, and {} still needs its rows; they are "
                    "taken again when that has caught up",
                    shown(stream.name), size_text(cap), hold->holder));
  }
  return std::nullopt;
}

}  // namespace weir
