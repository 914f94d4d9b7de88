#include "executor/state/state_store.h"

#include <utility>

#include "parser/user_error.h"

namespace weir {

void StateStore::queue(StoreBatch batch) {
  const std::lock_guard lock(discards_mutex_);
  if (!discards_.empty()) queued_.push_back(std::exchange(discards_, {}));
  if (!batch.empty()) queued_.push_back(std::move(batch));
  has_queued_ = !queued_.empty();
}

void StateStore::write_queued() {
  for (; !queued_.empty(); queued_.pop_front()) store_->write(queued_.front());
  has_queued_ = false;
}

Store& StateStore::for_reading() {
  if (has_queued_) {
    const std::lock_guard lock(mutex_);
    write_queued();
  }
  return *store_;
}

void StateStore::write(StoreBatch batch) {
  std::unique_lock lock(mutex_);
  thawed_.wait(lock, [this] { return !is_frozen_; });
  queue(std::move(batch));
  write_queued();
}

bool StateStore::is_writable() {
  try {
    for_reading();
    return true;
  } catch (const UserError&) {
    return false;
  }
}

void StateStore::discard(std::string_view prefix) {
  const std::lock_guard lock(discards_mutex_);
  discards_.add(StoreBatch::Op::erase_prefix, prefix);
}

void StateStore::begin_cut(std::vector<StoreBatch> batches) {
  const std::lock_guard lock(mutex_);
  is_frozen_ = true;
  for (StoreBatch& batch : batches) queue(std::move(batch));
}

void StateStore::finish_cut(const std::function<void(Store&)>& use) {
  const auto thaw = [](StateStore* self) {
    const std::lock_guard lock(self->mutex_);
    self->is_frozen_ = false;
    self->thawed_.notify_all();
  };
  const std::unique_ptr<StateStore, decltype(thaw)> at_end(this, thaw);
  use(for_reading());
}

}  // namespace weir
