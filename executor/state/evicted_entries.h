#pragma once

#include "executor/state/spilled_records.h"
#include "executor/state/state_table.h"

namespace weir {

/// The entries of one table that have left memory. Private to the table.
///
/// An entry is either in memory or here, never both. Its record holds what `copy_entry` writes, then its flags, and
/// then its members with their flags. The members of a large set go to the store instead, where each can be read alone.
class StateTable::Evicted {
 public:
  Evicted(StateTable& table, Backing& backing);

  /// An estimate of the memory that the evicted entries would take.
  size_t bytes() const;

  /// Moves all entries out of memory. If the disk fails, it throws a UserError and they stay.
  void evict();

  /// Brings the entry with this key back into memory. Returns `no_entry` if there is none.
  EntryId fetch(std::string_view key, uint32_t hash);
  /// Brings back some of the entries that are due by `time`.
  void fetch_due(Instant time);
  void fetch_all();
  Instant next_due() const { return records_.next_due(); }
  bool has_due(Instant time) const { return next_due() <= time && next_due() != SpilledRecords::never; }
  void clear() { records_.clear(); }

  /// Visits the entries in memory, and then the evicted ones. It evicts again whenever the engine is over its budget.
  void scan(const Visitor& visit);
  EntryCursor entries() const;

  /// `set_and_value` is empty for an entry, and else names one of its members.
  using Saver = std::function<void(std::string_view key, std::string_view set_and_value, std::string_view value)>;
  /// Calls `save` for each entry and member whose present value the store lacks. They then count as saved.
  void for_each_unsaved(const Saver& save);

 private:
  void write_entries();
  bool write_record(EntryId entry, bool has_members_in_store, ByteWriter& out) const;
  EntryId load_record(std::string_view record, bool is_saved);
  SpilledRecords::Receiver loader();

  StateTable& table_;
  Backing& backing_;
  SpilledRecords records_;
  /// What the blobs, long keys and members of an entry took in the last eviction, on average.
  size_t heap_bytes_an_entry_ = 0;
  bool is_scanning_ = false;
  /// If saving has failed part way, the store may have any record, whatever its flags say.
  bool is_partly_saved_ = false;
};

}  // namespace weir
