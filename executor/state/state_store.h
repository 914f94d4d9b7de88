#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "executor/platform/memory_budget.h"
#include "executor/platform/scratch_file.h"
#include "executor/state/store.h"
#include "parser/value/instant.h"

namespace weir {

/// What all state of one engine shares: the memory budget, the scratch file for evicted entries, and the store that
/// checkpoints are made of. Tables may write to the store at any time, except from `begin_cut` to `end_cut`. Their
/// writes wait during that time, so that a checkpoint finds the store consistent. Thread-safe.
class StateStore {
 public:
  /// A table that must read waits up to `patience` for writes that are failing.
  StateStore(std::unique_ptr<Store> store, size_t memory_bytes, Duration patience = {})
      : store_(std::move(store)),
        patience_(patience),
        budget_(std::make_shared<MemoryBudget>(memory_bytes)),
        scratch_(std::make_shared<ScratchFile>(store_->scratch_folder())) {}

  const std::shared_ptr<MemoryBudget>& budget() const { return budget_; }
  size_t memory_bytes() const { return budget_->bytes(); }
  size_t resident_bytes() const { return budget_->used_bytes(); }
  bool is_over_budget() const { return resident_bytes() > memory_bytes(); }

  const std::shared_ptr<ScratchFile>& scratch() const { return scratch_; }

  /// Records that a table of `bytes` has had to stay in memory. The server's log hears of that at most once an hour.
  void note_failed_eviction(const UserError& cause, size_t bytes);
  /// Throws a UserError if state is well over the budget because the disk does not take it. Whoever feeds rows to state
  /// calls this first, which keeps memory bounded. While it throws, it tries the disk again once a second.
  void check_can_grow();

  /// The filters of evicted keys cannot be evicted themselves, so together they get only a part of the budget.
  size_t room_for_a_filter() const {
    const size_t most = std::max(memory_bytes() / 5 * 2, size_t{1} << 20U);
    return (most - std::min<size_t>(most, pinned_bytes_)) / 2;
  }

  /// Makes all queued writes, and returns the store. Throws a UserError if they fail.
  Store& for_reading();
  /// Like `for_reading`, but tries failing writes again until the patience given to the constructor has run out.
  Store& for_reading_patiently();

  /// Throws a UserError if it fails. The batches are then kept, and tried again before any other.
  void write(std::vector<StoreBatch> batches);
  /// Writing this much at once is quick, and holding it costs little of the budget.
  size_t bytes_at_once() const { return std::max(memory_bytes() / 16, size_t{8} << 20U); }
  /// Tries the queued writes again, and returns whether all have now been made.
  bool is_writable();

  /// Erases the keys with this prefix, before the next write. Never waits.
  void discard(std::string_view prefix);

  /// From here on, only `add_to_cut` writes.
  void begin_cut();
  /// Queues the batch. If the queue has grown too large for memory, this also writes it, which is slow.
  void add_to_cut(StoreBatch batch);
  /// Tables can then write again.
  void end_cut();

 private:
  friend class PinnedBytes;

  void queue(std::vector<StoreBatch> batches);
  void write_queued();

  std::unique_ptr<Store> store_;
  Duration patience_;
  std::shared_ptr<MemoryBudget> budget_;
  std::shared_ptr<ScratchFile> scratch_;
  std::atomic<size_t> pinned_bytes_ = 0;

  std::mutex mutex_;
  std::condition_variable thawed_;
  bool is_frozen_ = false;
  std::deque<std::vector<StoreBatch>> queued_;
  /// The size of the last item of `queued_`, while a cut is adding to that item.
  size_t cut_bytes_ = 0;
  std::atomic<bool> has_queued_ = false;

  std::mutex discards_mutex_;
  StoreBatch discards_;

  struct FailedEviction {
    UserError cause;
    /// The size of the largest table that has had to stay in memory.
    size_t bytes;
  };
  std::mutex eviction_mutex_;
  std::optional<FailedEviction> failed_eviction_;
  std::chrono::steady_clock::time_point next_warning_;
  std::chrono::steady_clock::time_point next_disk_trial_;
};

/// Counts memory that helps to find evicted entries, and that cannot be evicted itself. The store must outlive it.
class PinnedBytes {
 public:
  explicit PinnedBytes(StateStore& store) : store_(store) {}
  PinnedBytes(PinnedBytes&& other) noexcept : store_(other.store_), bytes_(std::exchange(other.bytes_, 0)) {}
  ~PinnedBytes() { resize(0); }

  void resize(size_t bytes) {
    store_.pinned_bytes_ += bytes - bytes_;
    store_.budget_->recount_state(std::exchange(bytes_, bytes), bytes);
  }

 private:
  StateStore& store_;
  size_t bytes_ = 0;
};

}  // namespace weir
