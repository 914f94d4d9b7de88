#pragma once

#include <bitset>
#include <deque>
#include <functional>
#include <unordered_map>

#include "executor/result/row_store.h"

namespace weir {

/// Copies of a table's entries, by the ids that they had there. They go to disk like any other state.
class SetAsideRows {
 public:
  explicit SetAsideRows(const StateHome& home) : rows_(layout_, home) {}

  void add(const StateTable& table, EntryId entry);
  /// Appends the entry as `StateTable::copy_entry` would have. It appends nothing if the entry was never added.
  void copy(EntryId entry, ByteWriter& out);
  /// The total size of the entries that were added.
  size_t bytes() const { return bytes_; }

 private:
  void relieve_now_and_then(size_t bytes);

  StateLayout layout_{.key_bytes = sizeof(uint64_t)};
  BlobSlot copy_ = layout_.add_blob();
  StateTable rows_;
  ByteWriter buffer_;
  size_t bytes_ = 0;
  size_t unrelieved_bytes_ = 0;
};

/// The entries of a `RowStore` as they were at one moment. It reads them where they lie, a page at a time, and sets an
/// entry aside only if that changes before its turn.
///
/// Pages are copied on the owner's thread, and not under a lock. A reader that lost its core while it held the lock
/// would hold up every view until it got one again.
class RowSnapshot {
 public:
  /// With `must_sort`, it first lists all rows to put them in the order of their keys.
  RowSnapshot(RowStore& store, SnapshotRequest request, bool must_sort);

  /// For the reader's thread.
  std::optional<StoredEntry> next();

  // For the store.

  /// Call this when an entry is about to change, or has just been made. Returns whether the snapshot needs to hear of
  /// further changes.
  bool note_change(EntryId entry, bool was_there);
  /// Call this when the entries are about to leave memory. The snapshot then reads from `copy`, which must hold every
  /// entry from the returned id on.
  EntryId go_on_from(const std::shared_ptr<SetAsideRows>& copy);

 private:
  EntryId first_to_come() const { return is_done_ ? no_entry : must_sort_ ? 0 : next_; }
  void give_up();
  void on_owner(const std::function<void()>& work) const;
  void copy(EntryId entry, ByteWriter& out);
  bool can_skip(EntryId block);
  std::string walk_on();
  void list_rows();
  std::string copy_listed_rows();
  std::string next_page();

  const StateLayout layout_;
  const std::shared_ptr<WorkQueue> owner_;
  const StateHome home_;
  const SnapshotRequest request_;
  const bool must_sort_;
  const EntryId id_limit_;

  // These belong to the owner's thread.

  /// The unchanged entries are in one of these two. The other is null.
  RowStore* store_;
  std::shared_ptr<SetAsideRows> unchanged_;
  /// `changed_` marks the ids that have changed, by block. `set_aside_` has their old entries.
  std::unordered_map<EntryId, std::bitset<RowStore::block_ids>> changed_;
  std::unique_ptr<SetAsideRows> set_aside_;
  EntryId next_ = 0;
  bool is_done_ = false;

  // These belong to the reader's thread.

  /// The number and the id of each row.
  std::deque<std::pair<uint64_t, EntryId>> listed_;
  Reservation room_;
  bool has_listed_ = false;
  bool has_ended_ = false;
  EntryCursor page_;
};

}  // namespace weir
