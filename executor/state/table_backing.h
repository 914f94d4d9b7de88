#pragma once

#include "executor/state/state_table.h"

namespace weir {

/// Writes one table to the store, which checkpoints are made of, and reads it back. It remembers the erasures that the
/// store has not been told of. Private to the table.
///
/// After the table's prefix, an entry's name is its key as a text. A member's name goes on with its set and value.
class StateTable::Backing {
 public:
  Backing(StateTable& table, StateHome home)
      : table_(table), budget_(home.budget()), store_(std::move(home.store)), prefix_(std::move(home.prefix)) {}
  Backing(const Backing&) = delete;
  Backing& operator=(const Backing&) = delete;
  ~Backing() { forget(); }

  MemoryBudget& budget() const { return *budget_; }
  StateStore& store() const { return *store_; }
  size_t bytes() const { return erased_ ? erased_->bytes() : 0; }

  /// Discards all that is stored.
  void forget();

  /// Has the next write erase an entry and its members from the store.
  void note_erasure(EntryId entry);
  /// Has the next write erase one member from the store.
  void note_erasure(EntryId entry, MemberSet set, std::string_view value);

  /// These read one member, or all members, of an entry that has left some of them in the store.
  void fetch_member(EntryId entry, MemberSet set, std::string_view value);
  void fetch_members(EntryId entry);

  /// Gives `sink` all that has changed since the last write, evicted entries included.
  void save(const BatchSink& sink);
  /// Writes these entries with their members, and all erasures. Throws a UserError if the store fails.
  void write(std::span<const EntryId> entries);
  /// Writes all changes, and gives the entries in the order of their names.
  EntryCursor sorted_entries();

  void restore(std::string_view name, std::string_view value);
  /// Returns and forgets the last entry that was restored, of which more members may follow. Call it before evicting.
  EntryId take_unfinished() { return std::exchange(unfinished_, no_entry); }

 private:
  class Writer;

  void remember_erased(const std::string& name, bool with_members);
  bool is_erased(std::string_view name) const { return erased_ && erased_->find(name) != no_entry; }
  void add_stored_member(EntryId entry, std::string_view set_and_value, std::string_view count);
  void write_to_store(const std::function<void(const BatchSink&)>& produce);
  void save_erasures(Writer& writer);
  void save_evicted(Writer& writer);
  void save_entry(Writer& writer, EntryId entry);
  void save_member(Writer& writer, EntryId member);

  StateTable& table_;
  std::shared_ptr<MemoryBudget> budget_;
  std::shared_ptr<StateStore> store_;
  std::string prefix_;
  bool has_records_ = false;
  /// The names of the stored entries and members that have been erased since the last write.
  std::unique_ptr<StateTable> erased_;
  EntryId unfinished_ = no_entry;
};

}  // namespace weir
