#pragma once

#include "executor/state/key_filter.h"
#include "executor/state/state_table.h"

namespace weir {

/// How one table stands to the store: what it has still to write, and what it has left there. Private to the table.
///
/// After the table's prefix, an entry's key is its size and its bytes, and a member's goes on with its set and value.
/// An evicted entry that is scheduled has a timer record too, which sorts by the due time. It holds a copy of the
/// entry, so that the entries which are due are read in one pass and not one by one.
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
  /// What the blobs, long keys and members of an entry took when it was last evicted, on average.
  size_t heap_bytes_an_entry() const { return heap_bytes_an_entry_; }

  /// Discards all that is stored.
  void forget();

  void note_erasure(EntryId entry);
  void note_erasure(EntryId entry, MemberSet set, std::string_view value);

  /// Each brings in from the store what is not in memory.
  EntryId fetch(std::string_view key, uint32_t hash);
  void fetch_member(EntryId entry, MemberSet set, std::string_view value);
  void fetch_members(EntryId entry);
  /// Some of the entries that are due first.
  void fetch_due();
  Instant next_stored_due() const { return next_stored_due_; }

  void save(const BatchSink& sink);
  void evict();
  void reload();
  void restore(std::string_view name, std::string_view value);
  void finish_restoring();

  void scan(const Visitor& visit);
  EntryCursor stored_entries();

  /// Appends the stored form of an entry's contents.
  static void encode(const StateTable& table, EntryId entry, ByteWriter& out);

 private:
  void remember_erased(const std::string& name);
  bool is_erased(std::string_view name) const { return erased_ && erased_->find(name) != no_entry; }
  EntryId add_stored(const StoredEntry& stored, uint32_t hash, bool has_all_members);
  void add_stored_member(EntryId entry, std::string_view set_and_value, std::string_view count);
  class Writer;

  void save_entries(Writer& writer, bool in_order);
  void save_timers(Writer& writer);
  void copy_for_timer(EntryId entry, ByteWriter& out);
  void add_from_timer(std::string_view key, std::string_view copy);
  /// Its stored timer is no longer true once an entry is in memory.
  EntryId add_fetched(const StoredEntry& stored, uint32_t hash);

  void set_filter(std::optional<KeyFilter> filter);
  void rebuild_filter();

  StateTable& table_;
  std::shared_ptr<MemoryBudget> budget_;
  std::shared_ptr<StateStore> store_;
  std::string prefix_;
  bool has_records_ = false;
  /// The stored entries and members that have been erased since the last write.
  std::unique_ptr<StateTable> erased_;

  /// Has the key of each evicted entry, so that a new key costs no read. With none, any key may be in the store.
  std::optional<KeyFilter> filter_;
  /// If there was no room for a filter, it is tried again when there are this few entries.
  size_t filter_fits_below_ = SIZE_MAX;
  size_t heap_bytes_an_entry_ = 0;
  bool is_restoring_ = false;

  Instant next_stored_due_ = end_of_time;
  /// Timer records before this have been read.
  std::string next_timer_;
};

}  // namespace weir
