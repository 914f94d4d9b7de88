#include "executor/runtime/query_inbox.h"

namespace weir {

void QueryInbox::add(Item item, std::unique_lock<std::mutex>& lock) {
  items_.push_back(std::move(item));
  ++added_;
  const bool wakes = std::exchange(is_waited_on_, false);
  lock.unlock();
  if (wakes) wake_();
}

void QueryInbox::push(Delivery delivery) {
  delivery.bytes += sizeof(Item) + delivery.epochs.size() * 2 * sizeof(Batch);
  std::unique_lock lock(mutex_);
  const auto* oldest = items_.empty() ? nullptr : std::get_if<Delivery>(&items_.front());
  if (oldest != nullptr && bytes_ - oldest->bytes + delivery.bytes > most_bytes_) {
    lock.unlock();
    return overflow();
  }
  bytes_ += delivery.bytes;
  add(std::move(delivery), lock);
}

void QueryInbox::overflow() {
  is_open_ = false;
  std::unique_lock lock(mutex_);
  items_.clear();
  bytes_ = 0;
  add(Overflow{}, lock);
}

uint64_t QueryInbox::added() {
  const std::lock_guard lock(mutex_);
  return added_;
}

bool QueryInbox::has_given(uint64_t items) {
  const std::lock_guard lock(mutex_);
  return items_.empty() || (added_ - items_.size() >= items && !std::holds_alternative<Overflow>(items_.front()));
}

bool QueryInbox::has_more() {
  const std::lock_guard lock(mutex_);
  is_waited_on_ = items_.empty();
  return !is_waited_on_;
}

std::optional<QueryInbox::Item> QueryInbox::take() {
  const std::lock_guard lock(mutex_);
  if (items_.empty()) return std::nullopt;
  Item item = std::move(items_.front());
  items_.pop_front();
  if (const auto* delivery = std::get_if<Delivery>(&item)) bytes_ -= delivery->bytes;
  return item;
}

}  // namespace weir
