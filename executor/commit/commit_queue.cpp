#include "executor/commit/commit_queue.h"

#include <spdlog/spdlog.h>

namespace weir {

CommitQueue::CommitQueue(std::shared_ptr<WorkQueue> apply_thread, const std::shared_ptr<MemoryBudget>& budget)
    : apply_thread_(std::move(apply_thread)),
      most_bytes_(std::clamp(budget->bytes() / 8, size_t{8} << 20U, size_t{32} << 20U)),
      bytes_(budget) {}

void CommitQueue::push(Commit commit) {
  // Each commit costs its views some time, however few rows it has.
  size_t bytes = size_t{16} << 10U;
  for (const StreamUpdate& update : commit.updates) {
    bytes += count_bytes(update.batches);
    for (const RejectedRow& row : update.rejected) bytes += row.message.size() + row.raw.size();
  }
  {
    const std::lock_guard lock(mutex_);
    ++count_;
    bytes_.resize(bytes_.bytes() + bytes);
  }
  apply_thread_->post([this, bytes, commit = std::move(commit)] {
    apply_now(commit);
    std::unique_lock lock(mutex_);
    const bool makes_room = bytes_.bytes() >= most_bytes_ && bytes_.bytes() - bytes < most_bytes_;
    --count_;
    bytes_.resize(bytes_.bytes() - bytes);
    lock.unlock();
    has_shrunk_.notify_one();
    if (makes_room) on_room_();
  });
}

void CommitQueue::apply_now(const Commit& commit) {
  if (has_failed()) return;
  try {
    consumer_.apply(commit);
    applied_ = commit.position;
  } catch (const std::exception& error) {
    spdlog::error("a commit could not be applied: {}", error.what());
    fail({ErrorCode::storage, fmt::format("{}; the server must be restarted", error.what())});
  }
}

void CommitQueue::fail(const UserError& why) { failure_.cancel(why); }

bool CommitQueue::is_full() const {
  const std::lock_guard lock(mutex_);
  return bytes_.bytes() >= most_bytes_;
}

void CommitQueue::pace() {
  constexpr size_t usual_count = 2;
  constexpr size_t longest_milliseconds = 20;
  std::unique_lock lock(mutex_);
  has_shrunk_.wait_for(lock, std::chrono::milliseconds{std::min(count_, longest_milliseconds)},
                       [this] { return count_ <= usual_count; });
}

}  // namespace weir
