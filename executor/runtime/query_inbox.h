#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "executor/dataflow/pipeline.h"

namespace weir {

/// What the apply thread has for one subscription's query, which takes it at its own pace. The rows are shared with all
/// other queries. Thread-safe.
class QueryInbox {
 public:
  /// What one commit has brought.
  struct Delivery {
    LogPosition position{};
    Instant clock;
    /// Each with the number of its input.
    std::vector<std::pair<size_t, Epoch>> epochs{};
    size_t bytes = 0;
    /// What all of the query's streams have lost.
    InputGap trimmed{};
    /// Whether its subscribers are now to hear of the watermark.
    bool announces = false;
  };
  /// What was waiting has been dropped, and nothing comes until it is opened again.
  struct Overflow {};
  using Item = std::variant<Delivery, Overflow>;

  /// `wake` is called for the first item, and for one that comes after `has_more` has found none. It must not block.
  QueryInbox(size_t most_bytes, std::function<void()> wake) : most_bytes_(most_bytes), wake_(std::move(wake)) {}

  // For the apply thread.

  void open() { is_open_ = true; }
  bool is_open() const { return is_open_; }
  size_t most_bytes() const { return most_bytes_; }
  /// One that has nothing waiting takes a delivery of any size.
  void push(Delivery delivery);
  void overflow();

  // For the query.

  std::optional<Item> take();
  /// If not, `wake` is called for the next item.
  bool has_more();
  /// How many items it has ever had.
  uint64_t added();
  /// Whether so many have been taken, or else the overflow that has dropped them.
  bool has_given(uint64_t items);

  /// What the query last said that it needs of the clock.
  std::atomic<Instant> next_tick = end_of_time;
  std::atomic<bool> awaits_watermark = false;
  std::atomic<bool> has_news = false;

 private:
  void add(Item item, std::unique_lock<std::mutex>& lock);

  size_t most_bytes_;
  std::function<void()> wake_;
  bool is_open_ = false;
  std::mutex mutex_;
  std::list<Item> items_;
  uint64_t added_ = 0;
  size_t bytes_ = 0;
  bool is_waited_on_ = true;
};

}  // namespace weir
