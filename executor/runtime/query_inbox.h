#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "executor/dataflow/pipeline.h"

namespace weir {

/// The queue from the apply thread to one subscription's query, which takes items at its own pace. The rows are shared
/// with all other queries. Thread-safe.
class QueryInbox {
 public:
  /// What one commit has brought.
  struct Delivery {
    LogPosition position{};
    Instant clock;
    /// Each epoch comes with the index of its input.
    std::vector<std::pair<size_t, Epoch>> epochs{};
    size_t bytes = 0;
    /// The input that all of the query's streams have trimmed.
    InputGap trimmed{};
    /// Whether the query should now tell its subscribers the watermark.
    bool announces = false;
  };
  /// Says that the waiting items were dropped. Nothing more comes until the inbox is opened again.
  struct Overflow {};
  using Item = std::variant<Delivery, Overflow>;

  /// `wake` is called for the first item, and for one that comes after `has_more` has found none. It must not block.
  QueryInbox(size_t most_bytes, std::function<void()> wake) : most_bytes_(most_bytes), wake_(std::move(wake)) {}

  // For the apply thread.

  void open() { is_open_ = true; }
  bool is_open() const { return is_open_; }
  size_t most_bytes() const { return most_bytes_; }
  /// An empty inbox takes a delivery of any size. Otherwise the inbox overflows if it would grow too large.
  void push(Delivery delivery);
  void overflow();

  // For the query.

  std::optional<Item> take();
  /// If this returns false, `wake` is called for the next item.
  bool has_more();
  /// How many items have ever been added.
  uint64_t added();
  /// Whether the first `items` items have been taken. An overflow that has dropped some of them must have been taken
  /// too.
  bool has_given(uint64_t items);

  /// The query sets these, to tell the apply thread when it needs a tick or a watermark.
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
