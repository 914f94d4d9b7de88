#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

#include "executor/platform/memory_budget.h"
#include "executor/state/store.h"

namespace weir {

/// What all state of one engine shares: the budget of memory, and the store that takes the rest. Tables write to it
/// whenever they like, so it is a consistent cut only from `begin_cut` to `finish_cut`, and they wait
/// meanwhile. Thread-safe.
class StateStore {
 public:
  StateStore(std::unique_ptr<Store> store, size_t memory_bytes)
      : store_(std::move(store)), budget_(std::make_shared<MemoryBudget>(memory_bytes)) {}

  const std::shared_ptr<MemoryBudget>& budget() const { return budget_; }
  size_t memory_bytes() const { return budget_->bytes(); }
  size_t resident_bytes() const { return budget_->used_bytes(); }
  bool is_over_budget() const { return resident_bytes() > memory_bytes(); }
  void recount(size_t before, size_t now) { budget_->recount_state(before, now); }

  /// The store, with all writes in it. Throws a UserError if they cannot be made.
  Store& for_reading();

  /// Throws a UserError if it fails. The batch is then kept, and tried again before any other.
  void write(StoreBatch batch);
  /// Whether no batch that failed is still waiting, after trying them again.
  bool is_writable();

  /// Erases the keys with this prefix, before the next write. Never waits.
  void discard(std::string_view prefix);

  /// Takes the last writes of a cut. Quick.
  void begin_cut(std::vector<StoreBatch> batches);
  /// Lets `use` see the cut. Whether or not that throws, tables can then write again.
  void finish_cut(const std::function<void(Store&)>& use);

 private:
  void queue(StoreBatch batch);
  void write_queued();

  std::unique_ptr<Store> store_;
  std::shared_ptr<MemoryBudget> budget_;

  std::mutex mutex_;
  std::condition_variable thawed_;
  bool is_frozen_ = false;
  std::deque<StoreBatch> queued_;
  std::atomic<bool> has_queued_ = false;

  std::mutex discards_mutex_;
  StoreBatch discards_;
};

}  // namespace weir
