#pragma once

#include <deque>

#include "executor/column/change_set.h"
#include "executor/result/key_part.h"
#include "parser/user_error.h"

namespace weir {

/// The rows that bring a reader up to one position of a result.
struct Snapshot {
  /// Whether the reader must first drop what it has. If not, the pages hold only what it missed.
  bool replaces = true;
  ChangeSource pages;
  LogPosition position{};
  uint64_t sequence = 0;
  Instant watermark = start_of_time;
};

/// Says that changes were dropped. No more come until the reader calls `ResultTable::follow` or `feed` again.
struct FellBehind {};

/// What one reader of a result has still to read. The changes themselves are shared by all readers, so many slow ones
/// cost no more than one. Thread-safe.
class ChangeQueue {
 public:
  /// A UserError is the last item.
  using Item = std::variant<Snapshot, ChangeSetPtr, FellBehind, UserError>;

  /// `wake` is called, on the writer's thread, when there is an item after `take` found none. It must not block.
  ChangeQueue(size_t most_bytes, std::function<void()> wake, std::shared_ptr<const KeySelection> only = nullptr)
      : selection(std::move(only)), most_bytes_(most_bytes), wake_(std::move(wake)) {}

  /// If set, the queue gets only the rows with these keys, in snapshots too.
  const std::shared_ptr<const KeySelection> selection;

  std::optional<Item> take();

  /// Whether the queue has neither fallen behind nor been closed since its last snapshot.
  bool is_following();

  /// Drops the waiting items, and starts again with `snapshot`.
  void restart(Snapshot snapshot);
  /// Adds changes, or falls behind if too many are waiting. An empty queue takes changes of any size. The limit is much
  /// lower while memory is short.
  void push(const ChangeSetPtr& changes, size_t bytes, bool is_short_of_memory = false);
  void fall_behind();
  void close(const UserError& error);

 private:
  void add(Item item, size_t bytes, std::unique_lock<std::mutex>& lock);
  void clear();

  size_t most_bytes_;
  std::function<void()> wake_;
  std::mutex mutex_;
  std::deque<std::pair<Item, size_t>> items_;
  size_t bytes_ = 0;
  bool is_following_ = false;
  bool is_waited_on_ = true;
};

}  // namespace weir
