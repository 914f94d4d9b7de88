#include "executor/session/subscription.h"

#include "executor/result/result_table.h"
#include "executor/session/tenants.h"

namespace weir {
namespace {

/// Takes the item that says why a queue is no longer following. The changes before it are dropped, because they apply
/// to a snapshot that the reader did not get whole.
ChangeQueue::Item take_ending(ChangeQueue& queue) {
  while (true) {
    ChangeQueue::Item item = queue.take().value();
    if (!std::holds_alternative<ChangeSetPtr>(item)) return item;
  }
}

}  // namespace

std::string Subscription::cursor_at(LogPosition position) const {
  return origin_.cursor_prefix + std::to_string(static_cast<uint64_t>(position));
}

ChangeSetPtr Subscription::narrowed(const ChangeSetPtr& changes, Instant watermark) {
  return origin_.recent ? origin_.recent->narrow(changes, watermark) : changes;
}

void Subscription::ask_for_page() {
  origin_.post_reading([pages = pages_, wake = origin_.wake] {
    Outcome<ChangeSetPtr> page = outcome_of(std::ref(pages->source));
    {
      const std::lock_guard lock(pages->mutex);
      pages->next = std::move(page);
    }
    wake();
  });
}

std::optional<Subscription::Event> Subscription::next_of_snapshot() {
  std::unique_lock lock(pages_->mutex);
  const std::optional<Outcome<ChangeSetPtr>> page = std::exchange(pages_->next, std::nullopt);
  lock.unlock();
  if (!page) return std::nullopt;
  if (!origin_.queue->is_following()) {
    pages_.reset();
    const std::optional<Event> event = event_for(take_ending(*origin_.queue));
    return event ? event : next_event();
  }
  if (const auto* error = std::get_if<UserError>(&*page)) return *error;
  if (const auto& rows = std::get<ChangeSetPtr>(*page)) {
    ask_for_page();
    const ChangeSetPtr shown = narrowed(rows, snapshot_watermark_);
    return shown->batches.empty() ? std::nullopt : std::optional<Event>{Changes{shown, ""}};
  }
  pages_.reset();
  return Ready{cursor_at(snapshot_position_), snapshot_watermark_};
}

std::optional<Subscription::Event> Subscription::event_for(ChangeQueue::Item item) {
  if (const auto* set = std::get_if<ChangeSetPtr>(&item))
    return Changes{narrowed(*set, (*set)->watermark), cursor_at((*set)->position)};
  if (const auto* error = std::get_if<UserError>(&item)) return *error;
  if (auto* snapshot = std::get_if<Snapshot>(&item)) {
    pages_ = std::make_shared<Pages>();
    pages_->source = std::move(snapshot->pages);
    snapshot_position_ = snapshot->position;
    snapshot_watermark_ = snapshot->watermark;
    if (origin_.recent) origin_.recent->reset();
    ask_for_page();
    return snapshot->replaces ? std::optional<Event>{Reset{}} : std::nullopt;
  }
  origin_.post([queue = origin_.queue](ResultTable& result) {
    try {
      result.follow(queue);
    } catch (const std::exception& error) {
      queue->close(UserError::from(error));
    }
  });
  return std::nullopt;
}

std::optional<Subscription::Event> Subscription::poll() {
  RunningQuery& running = *origin_.running;
  if (running.cancellation.is_cancelled()) return running.cancellation.reason();
  std::optional<Event> event = next_event();
  if (const auto* changes = event ? std::get_if<Changes>(&*event) : nullptr)
    running.rows += count_rows(changes->set->batches);
  if (const auto* error = event && origin_.turn ? std::get_if<UserError>(&*event) : nullptr) return for_tenant(*error);
  return event;
}

std::optional<Subscription::Event> Subscription::next_event() {
  while (!pages_) {
    std::optional<ChangeQueue::Item> item = origin_.queue->take();
    if (!item) return std::nullopt;
    if (std::optional<Event> event = event_for(std::move(*item))) return event;
  }
  return next_of_snapshot();
}

}  // namespace weir
