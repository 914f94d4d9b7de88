#include "executor/session/tenants.h"

#include <spdlog/spdlog.h>

#include "parser/value/interval_text.h"

namespace weir {
namespace {

UserError past_scope_limit(const std::string& limit, std::string_view flag) {
  return {ErrorCode::scope_limit, fmt::format("this token's scope is at its limit of {} ({})", limit, flag)};
}

}  // namespace

Tenant::Tenant(TokenScope own_scope, const ScopeLimits& own_limits, std::shared_ptr<MemoryBudget> whole)
    : scope(std::move(own_scope)), limits(own_limits), memory(std::make_shared<MemoryBudget>(std::move(whole))) {}

std::shared_ptr<void> Tenant::take(std::atomic<size_t>& count, size_t most, std::string_view what,
                                   std::string_view flag) {
  const bool has_room = count++ < most;
  std::shared_ptr<void> turn(&count, [self = shared_from_this()](std::atomic<size_t>* own) { --*own; });
  if (!has_room) throw past_scope_limit(fmt::format("{} {}", most, what), flag);
  return turn;
}

void Tenant::check_can_send(Duration now) {
  const std::lock_guard lock(mutex_);
  sent_until_ = std::max(sent_until_, now);
  if (sent_until_ >= now + std::chrono::seconds{1})
    throw past_scope_limit(fmt::format("{} rows a second", limits.rows_a_second), "--scope-rows");
}

void Tenant::count_sent(size_t rows) {
  const std::lock_guard lock(mutex_);
  sent_until_ +=
      Duration{std::chrono::seconds{1}} * static_cast<int64_t>(rows) / static_cast<int64_t>(limits.rows_a_second);
}

bool Tenant::is_at_rest(Duration now) {
  const std::lock_guard lock(mutex_);
  return sent_until_ <= now;
}

void Tenant::guard(const Cancellation& work) const {
  work.set_guard([self = shared_from_this()](std::chrono::steady_clock::duration time) -> std::optional<UserError> {
    if (time > self->limits.time)
      return past_scope_limit(to_string(self->limits.time) + " for a query", "--scope-time");
    if (self->memory->own_bytes() > self->limits.memory_bytes)
      return past_scope_limit(size_text(self->limits.memory_bytes) + " of memory", "--scope-memory");
    return std::nullopt;
  });
}

UserError for_tenant(UserError error) {
  using enum ErrorCode;
  if (std::ranges::count(std::array{bad_row, io, storage, disk_full, internal}, error.code()) == 0) return error;
  spdlog::warn("a request with a scoped token has failed: {}", error.what());
  return {error.code(), "the server could not do this, and its log says why"};
}

std::shared_ptr<Tenant> Tenants::find_or_add(TokenScope scope, Duration now) {
  const std::lock_guard lock(mutex_);
  if (by_id_.size() >= next_sweep_) {
    std::erase_if(by_id_,
                  [now](const auto& each) { return each.second.use_count() == 1 && each.second->is_at_rest(now); });
    next_sweep_ = 2 * by_id_.size() + 16;
  }
  std::shared_ptr<Tenant>& known = by_id_[scope.id];
  if (!known) known = std::make_shared<Tenant>(std::move(scope), limits_, budget_);
  return known;
}

}  // namespace weir
