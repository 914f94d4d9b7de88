#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

#include "executor/state/store.h"

namespace weir {

/// What all state of one engine shares: the budget of memory, and the store that takes the rest. Tables write to it
/// whenever they like, so it is a consistent cut only from `begin_cut` to `finish_cut`, and they wait
/// meanwhile. Thread-safe.
class StateStore {
 public:
  StateStore(std::unique_ptr<Store> store, size_t memory_bytes)
      : store_(std::move(store)), memory_bytes_(memory_bytes) {}

  size_t memory_bytes() const { return memory_bytes_; }
  size_t resident_bytes() const { return resident_bytes_.load(std::memory_order_relaxed); }
  bool is_over_budget() const { return resident_bytes() > memory_bytes_; }
  void recount(size_t before, size_t now) { resident_bytes_.fetch_add(now - before, std::memory_order_relaxed); }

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
  size_t memory_bytes_;
  std::atomic<size_t> resident_bytes_ = 0;

  std::mutex mutex_;
  std::condition_variable thawed_;
  bool is_frozen_ = false;
  std::deque<StoreBatch> queued_;
  std::atomic<bool> has_queued_ = false;

  std::mutex discards_mutex_;
  StoreBatch discards_;
};

}  // namespace weir
