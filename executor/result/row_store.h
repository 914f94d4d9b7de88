#pragma once

#include <functional>

#include "executor/platform/work_queue.h"
#include "executor/result/key_index.h"
#include "executor/result/row_selection.h"
#include "executor/state/state_space.h"

namespace weir {

class RowSnapshot;

/// Rows by key, with any number of snapshots that do not copy the rows. The owner changes entries through `table()`,
/// and must first call `insert` or `will_change` for each. For one thread.
class RowStore {
 public:
  struct Options {
    /// Whether keys start with a row's number, and readers expect the rows in that order.
    bool is_ordered = false;
    /// Set if keys start with a window's bounds. It is the part of the key that follows them.
    std::optional<KeyPart> key_without_window{};
    /// Gives the time that `RowSelection::time` is about, if rows have one.
    std::function<Instant(EntryId)> time_of{};
    /// The owner's thread. If this is null, snapshots must be read on the owner's thread too.
    std::shared_ptr<WorkQueue> owner{};
  };

  RowStore(const StateLayout& layout, Options options, const StateHome& home);
  RowStore(const RowStore&) = delete;
  RowStore& operator=(const RowStore&) = delete;

  StateTable& table() { return table_; }
  const StateTable& table() const { return table_; }
  /// The owner may declare more tables in it.
  StateSpace& state() { return state_; }
  const StateSpace& state() const { return state_; }

  /// Finds the entry or makes it. Either way the owner may then change it.
  StateTable::Found insert(std::string_view key);
  void will_change(EntryId entry) {
    if (!snapshots_.empty()) tell_snapshots(entry, true);
  }
  /// Call `will_change` first.
  void erase(EntryId entry);
  void clear();
  /// Loads the state of a checkpoint.
  void restore();

  /// Returns the entries as they are now. Any one thread may read the cursor, for as long as the store lives. Each page
  /// waits until the owner's thread has time to copy it. If some entries are only on disk, this call invalidates every
  /// `EntryId`.
  EntryCursor snapshot(SnapshotRequest request);

 private:
  friend class RowSnapshot;

  /// Snapshots track and skip rows in blocks of this many ids.
  static constexpr EntryId block_ids = 1024;

  void tell_snapshots(EntryId entry, bool was_there);
  void let_snapshots_go();
  /// Returns nothing if the rows are too many to copy at once.
  std::optional<std::string> copy_rows_of(std::span<const std::string> keys, const std::optional<KeyPart>& part);
  /// Finds or builds the index. Returns null if there are too many indexes already.
  KeyIndex* index_by(const KeyPart& part);
  const TimeRange& times_in_block(EntryId block);

  StateLayout layout_;
  Options options_;
  StateHome home_;
  StateSpace state_;
  StateTable& table_;
  std::vector<std::weak_ptr<RowSnapshot>> snapshots_;
  /// In an ordered store, whether ids are still in the order of their keys. They are until an id is reused.
  bool are_ids_in_order_ = true;
  /// The range of times in each block. It is computed when a reader asks, and reset when the block changes.
  std::vector<std::optional<TimeRange>> block_times_;
  /// One index for each key part that a reader has searched by.
  std::vector<std::unique_ptr<KeyIndex>> indexes_;
};

}  // namespace weir
