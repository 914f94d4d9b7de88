#pragma once

#include <functional>

#include "executor/platform/work_queue.h"
#include "executor/result/key_index.h"
#include "executor/result/row_selection.h"
#include "executor/state/state_space.h"

namespace weir {

class RowSnapshot;

/// Rows by key, of which any number of snapshots can be taken with no copy. Its owner changes the entries through
/// `table`, having first said which. For one thread.
class RowStore {
 public:
  struct Options {
    /// Whether keys start with a row's number, and readers expect the rows in that order.
    bool is_ordered = false;
    /// Set if keys start with a window's bounds: all that follows those.
    std::optional<KeyPart> key_without_window{};
    /// Gives the time that `RowSelection::time` is about, if rows have one.
    std::function<Instant(EntryId)> time_of{};
    /// The owner's thread. Without it, snapshots are for that thread too.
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
  /// After `will_change`.
  void erase(EntryId entry);
  void clear();
  /// Takes up the state of a checkpoint.
  void restore();

  /// The entries as they are now. Any one thread may read them, for as long as the store lives. It waits for the
  /// owner's thread to have a moment for each page. If some entries are only on disk, no `EntryId` stays valid.
  EntryCursor snapshot(SnapshotRequest request);

 private:
  friend class RowSnapshot;

  /// Rows are looked at in blocks of so many ids.
  static constexpr EntryId block_ids = 1024;

  void tell_snapshots(EntryId entry, bool was_there);
  void let_snapshots_go();
  /// Nothing if they are too many to copy at once.
  std::optional<std::string> copy_rows_of(std::span<const std::string> keys, const std::optional<KeyPart>& part);
  /// Null if there are too many already.
  KeyIndex* index_by(const KeyPart& part);
  const TimeRange& times_in_block(EntryId block);

  StateLayout layout_;
  Options options_;
  StateHome home_;
  StateSpace state_;
  StateTable& table_;
  std::vector<std::weak_ptr<RowSnapshot>> snapshots_;
  /// For one that is ordered: whether the order of ids is that of keys, as it is until ids are used again.
  bool are_ids_in_order_ = true;
  /// By block, for those that a reader has asked about since they last changed.
  std::vector<std::optional<TimeRange>> block_times_;
  /// One for each part of the key that a reader has asked by.
  std::vector<std::unique_ptr<KeyIndex>> indexes_;
};

}  // namespace weir
