#pragma once

#include <functional>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>

#include "executor/column/bytes.h"
#include "executor/platform/random_name.h"
#include "executor/state/hash_index.h"
#include "executor/state/member_index.h"
#include "executor/state/state_store.h"
#include "executor/state/stored_entry.h"
#include "executor/state/timer_queue.h"

namespace weir {

/// Where in the store some state belongs. A table with no store is temporary, and is neither counted nor evicted.
struct StateHome {
  static constexpr std::string_view owners_prefix = "o";
  static constexpr size_t owner_prefix_bytes = 17;

  std::shared_ptr<StateStore> store{};
  std::string prefix{};
  /// Set for the state of a query.
  std::shared_ptr<MemoryBudget> account{};

  StateHome below(std::string_view name) const { return {store, prefix + std::string(name), account}; }
  /// Returns a home in the same store, with a prefix that has never been used. Opening a checkpoint discards the state
  /// under such a prefix, unless the checkpoint names its owner.
  StateHome fresh() const { return {store, std::string(owners_prefix) + random_name(), account}; }
  std::shared_ptr<MemoryBudget> budget() const { return account || !store ? account : store->budget(); }
};

/// The one kind of state: a flat hash table from encoded keys to entries of a fixed layout, with a time index. It knows
/// what it has not yet written to the store. It can evict its entries to disk, and reads back those that it is asked
/// for.
///
/// One thread uses it at a time. Finding and inserting move entries, so hold an `EntryId`, not a key or a pointer.
class StateTable {
 public:
  struct Found {
    EntryId entry;
    bool inserted;
  };

  using Visitor = std::function<void(std::span<const EntryId>)>;

  /// How many entries a scan handles at a time, so that its memory is bounded.
  static constexpr size_t chunk_entries = 4096;

  explicit StateTable(const StateLayout& layout, StateHome home = {});
  StateTable(const StateTable&) = delete;
  StateTable& operator=(const StateTable&) = delete;
  ~StateTable();

  /// These two count only what is in memory.
  size_t size() const { return index_.size(); }
  size_t bytes() const;
  /// How many entries it has, evicted ones included.
  size_t total_size() const { return total_size_; }
  /// Every `EntryId` is less than this.
  EntryId id_limit() const { return allocated_; }

  /// Whether some entries may have been evicted.
  bool is_partial() const { return is_partial_; }
  /// An estimate of the memory that the evicted entries would take.
  size_t evicted_bytes() const;

  /// `hash` is the low half of `hash_bytes(key)`.
  EntryId find(std::string_view key, uint32_t hash) {
    const EntryId found = index_.find(hash, [&](EntryId entry) { return has_key(entry, key); });
    return found != no_entry || !is_partial_ ? found : fetch(key, hash);
  }
  EntryId find(std::string_view key) { return find(key, hash_of(key)); }
  /// Finds a key that other state refers to. Throws `DamagedRecord` if it is not there.
  EntryId find_existing(std::string_view key);

  /// Finds the entry or makes it. Either way it counts as written.
  Found insert(std::string_view key, uint32_t hash) {
    const EntryId entry = find(key, hash);
    if (entry == no_entry) {
      ++total_size_;
      return {add_entry(key, hash), true};
    }
    touch(entry);
    return {entry, false};
  }
  /// Like `insert`, but quicker if `guessed`, which comes from `guess(hash)`, is the right entry.
  Found insert(std::string_view key, uint32_t hash, EntryId guessed) {
    if (!holds(guessed, key)) return insert(key, hash);
    touch(guessed);
    return {guessed, false};
  }
  Found insert(std::string_view key) { return insert(key, hash_of(key)); }

  /// Finds or makes an entry for the key of each of `entries`, which are those of another table.
  std::vector<EntryId> insert_keys_of(const StateTable& other, std::span<const EntryId> entries);

  /// Whether `entry`, which may be any number, is in use and has this key.
  bool holds(EntryId entry, std::string_view key) const {
    return entry < allocated_ && is_live(entry) && has_key(entry, key);
  }

  /// A lookup in a large table waits for memory twice, for the index and for the entry. To make those waits overlap,
  /// call `preload_index` for this many keys, then `preload` for their entries, and only then look the keys up.
  static constexpr size_t preloaded_keys = 64;
  void preload_index(uint32_t hash) const { index_.preload(hash); }
  /// `entry` may be any number.
  void preload(EntryId entry) const {
    if (allocated_ == 0) return;
    const char* const bytes = at(std::min(entry, allocated_ - 1));
    preload_memory(bytes);
    preload_memory(bytes + stride_ / 2);
    preload_memory(bytes + stride_ - 1);
  }
  /// Preloads the index and the entries for at most `preloaded_keys` keys, and returns `guess` of each. `hash_at(i)`
  /// gives the hash of the key with the number `i`.
  template <class HashAt>
  std::array<EntryId, preloaded_keys> guess_keys(size_t count, HashAt hash_at) const {
    std::array<EntryId, preloaded_keys> guesses;
    for (size_t i = 0; i < count; ++i) preload_index(hash_at(i));
    for (size_t i = 0; i < count; ++i) guesses[i] = guess(hash_at(i));
    for (size_t i = 0; i < count; ++i) preload(guesses[i]);
    return guesses;
  }
  /// Like `guess_keys`, for a caller that needs no guesses. It skips a small table, which is in the cache anyway.
  template <class HashAt>
  void preload_keys(size_t count, HashAt hash_at) const {
    if (size() > preloaded_keys) guess_keys(count, hash_at);
  }
  /// The entry that probably has the key with this hash, if it is in memory.
  EntryId guess(uint32_t hash) const { return index_.guess(hash); }

  /// Adds an entry with no key to a temporary table. The entry cannot be found, and only `clear` removes it.
  EntryId append();

  /// Gives an entry the fields and blobs of `stored`, which has this table's layout.
  void assign(EntryId entry, const StoredEntry& stored);
  /// Gives an entry the first `bytes` of the fields of an entry in another table.
  void copy_fields(EntryId entry, const StateTable& other, EntryId source, size_t bytes) {
    touch(entry);
    copy_bytes(at(entry) + fields_at_, {other.at(source) + other.fields_at_, bytes});
  }

  /// Erases an entry with its blobs and members. A table that becomes empty gives its memory back.
  void erase(EntryId entry);
  /// This is faster than erasing the entries one by one.
  void erase(std::span<const EntryId> entries);
  void clear();

  /// Visits all entries, a chunk at a time. `visit` may change or erase those that it is given, but must not call
  /// `find` or `insert` on this table. No `EntryId` from before stays valid.
  void scan(const Visitor& visit);

  /// Returns all entries as they are now. With `sorted` they come in the order of their keys, provided that all keys
  /// have one size. No `EntryId` stays valid.
  EntryCursor snapshot(bool sorted);

  /// Appends an entry in the form that `CopiedEntry` reads.
  void copy_entry(EntryId entry, ByteWriter& out) const;
  /// Has `warn` called before an eviction or a `clear` makes every `EntryId` invalid.
  void before_release(std::function<void()> warn) { before_release_ = std::move(warn); }
  /// Visits the entries in memory, in the order of their ids. `visit` may erase the one that it is given.
  template <class EntryVisitor>
  void for_each(EntryVisitor visit) const {
    for (EntryId entry = 0; entry < allocated_; ++entry) {
      if (is_live(entry)) visit(entry);
    }
  }

  bool is_live(EntryId entry) const { return has(entry, live_flag); }

  std::string_view key(EntryId entry) const {
    const size_t size = header(entry) & size_mask;
    return {size <= key_room_ ? at(entry) + header_bytes : load<const char*>(at(entry) + header_bytes), size};
  }

  template <class T>
  T get(EntryId entry, FieldSlot<T> field) const {
    return load<T>(at(entry) + fields_at_ + field.offset);
  }
  template <class T>
  void set(EntryId entry, FieldSlot<T> field, const T& value) {
    touch(entry);
    store(at(entry) + fields_at_ + field.offset, value);
  }

  std::string_view blob(EntryId entry, BlobSlot slot) const {
    const std::span<char> bytes = blob_bytes(entry, slot);
    return {bytes.data(), bytes.size()};
  }
  void set_blob(EntryId entry, BlobSlot slot, std::string_view bytes);
  /// Returns a blob for the caller to change in place.
  std::span<char> edit_blob(EntryId entry, BlobSlot slot) {
    touch(entry);
    return blob_bytes(entry, slot);
  }
  /// Keeps the contents that fit. The bytes are aligned for any 8-byte type.
  std::span<char> resize_blob(EntryId entry, BlobSlot slot, size_t size);

  /// Changes how often `value` is in the set, and returns that count. At zero the value is gone.
  int64_t add_member(EntryId entry, MemberSet set, std::string_view value, int64_t delta);
  struct MemberChange {
    EntryId entry;
    std::string_view value;
    /// The caller sets this to the change, and `add_members` replaces it with the new count.
    int64_t count;
  };
  /// Makes at most `preloaded_keys` changes, faster than one by one. Their values must not lie in this table.
  void add_members(MemberSet set, std::span<MemberChange> changes);
  /// Visits each value of a set with its count, in any order. The values stay valid until the table gains or loses a
  /// member, which reading another entry can also cause.
  void for_each_member(EntryId entry, MemberSet set, const std::function<void(std::string_view, int64_t)>& visit);

  /// Reads a part of a set, at a cost that does not grow with the rest. It skips the values that are `is_before`,
  /// which must come first in `order`. A large set is visited in order until `visit` returns false. A small one is
  /// visited whole and in any order, so `visit` must be right for both. A set can have only one order.
  void for_each_member_from(EntryId entry, MemberSet set, MemberOrder order, const MemberIndex::Test& is_before,
                            const MemberIndex::Visitor& visit);
  /// Returns null until `for_each_member_from` has found the set to be large. So a set that is read only once never
  /// pays for an index.
  const MemberIndex* index_of(EntryId entry, MemberSet set, MemberOrder order);

  /// Makes the entry due at `time`, unless it is due sooner.
  void schedule(EntryId entry, Instant time);
  /// Takes a chunk of the entries that are due by `time` out of the time index. It is empty only if there are none.
  std::vector<EntryId> take_due(Instant time);
  /// When the entry was last scheduled for.
  Instant due(EntryId entry) const { return load<Instant>(at(entry) + due_at_); }
  /// No entry is due before this.
  Instant next_due() const;

  /// Evicts all entries if the engine is over its budget and the table is large. No `EntryId` stays valid.
  void relieve();

  /// Evicts all entries. If the disk fails, they stay in memory, the `StateStore` is told, and this returns false.
  bool try_to_evict();

  // For `StateSpace`.

  /// Brings all evicted entries back, in one pass.
  void reload();
  /// Gives `sink` what has changed since the last save. Changes are tracked only once the table has been saved.
  void save(const BatchSink& sink);
  /// Takes one record of the store, named without the table's prefix. Records must come in the store's order.
  void restore(std::string_view name, std::string_view value);
  void finish_restoring();

 private:
  /// With no capacity, the bytes lie in the entry itself, from where `data` would be.
  struct Blob {
    uint32_t size;
    uint32_t capacity;
    char* data;
  };
  struct Members;
  class Backing;
  class Evicted;

  // An entry starts with its key's size and these flags.
  static constexpr uint32_t header_bytes = 4;
  static constexpr uint32_t live_flag = 1U << 31U;
  static constexpr uint32_t scheduled_flag = 1U << 30U;
  /// The store has a version of the entry.
  static constexpr uint32_t stored_flag = 1U << 29U;
  /// The entry has not changed since it was stored.
  static constexpr uint32_t clean_flag = 1U << 28U;
  static constexpr uint32_t saved_flags = stored_flag | clean_flag;
  /// Some of the entry's members may be only in the store.
  static constexpr uint32_t lacks_members_flag = 1U << 27U;
  static constexpr uint32_t size_mask = lacks_members_flag - 1;

  static uint32_t hash_of(std::string_view key) { return static_cast<uint32_t>(hash_bytes(key)); }

  char* at(EntryId entry) const { return entries_.data() + size_t{entry} * stride_; }
  char* blob_at(EntryId entry, BlobSlot slot) const {
    return at(entry) + blobs_at_ + static_cast<size_t>(slot) * sizeof(Blob);
  }
  std::span<char> blob_bytes(EntryId entry, BlobSlot slot) const {
    const auto found = load<Blob>(blob_at(entry, slot));
    return {found.capacity != 0 ? found.data : blob_at(entry, slot) + offsetof(Blob, data), found.size};
  }
  /// A set's head is stored plus one, so that the zero of a new entry reads as `no_entry`.
  EntryId first_member(EntryId entry, MemberSet set) const { return load<EntryId>(head_at(entry, set)) - 1; }
  char* head_at(EntryId entry, MemberSet set) const {
    return at(entry) + heads_at_ + static_cast<size_t>(set) * sizeof(EntryId);
  }
  uint32_t header(EntryId entry) const { return load<uint32_t>(at(entry)); }
  bool has(EntryId entry, uint32_t flag) const { return (header(entry) & flag) != 0; }
  void raise(EntryId entry, uint32_t flags) { store(at(entry), header(entry) | flags); }
  void lower(EntryId entry, uint32_t flags) { store(at(entry), header(entry) & ~flags); }
  bool is_due_at(EntryId entry, Instant time) const { return has(entry, scheduled_flag) && due(entry) == time; }

  bool has_key(EntryId entry, std::string_view wanted) const {
    const std::string_view own = key(entry);
    return own.size() == wanted.size() && same_bytes(own.data(), wanted.data(), own.size());
  }

  void touch(EntryId entry) {
    if (has(entry, clean_flag)) [[unlikely]]
      mark_dirty(entry);
  }
  [[gnu::noinline]] void mark_dirty(EntryId entry);

  EntryId add_entry(std::string_view key, uint32_t hash);
  void erase(EntryId entry, uint32_t hash);
  EntryId allocate_entry();
  char* allocate(size_t size);
  void release(char* bytes, size_t size);
  void release_all();

  std::string_view member_key(EntryId entry, MemberSet set, std::string_view value);
  Members& members();
  Found insert_member(EntryId entry, MemberSet set, std::string_view key, uint32_t hash);
  int64_t add_member(EntryId entry, MemberSet set, std::string_view key, uint32_t hash, int64_t delta);
  void link_member(EntryId member, size_t offset, EntryId to);
  void erase_members(EntryId entry);
  template <class MemberVisitor>
  void for_each_resident_member(EntryId entry, MemberVisitor visit) const;
  bool has_many_members(EntryId entry) const;
  void load_member(EntryId entry, std::string_view set_and_value, int64_t count, uint32_t flags);
  void update_index(EntryId entry, MemberSet set, EntryId member, int64_t count);

  [[gnu::noinline]] EntryId fetch(std::string_view key, uint32_t hash);
  EntryId load_entry(const StoredEntry& stored, uint32_t hash, uint32_t flags);
  void give_flags(EntryId entry, uint32_t flags);
  /// Appends the stored form of an entry's contents.
  void encode(EntryId entry, ByteWriter& out) const;
  void take_dirty(const std::function<void(EntryId)>& visit);
  void scan_resident(const Visitor& visit);
  EntryCursor copy_resident(bool sorted) const;
  void recount();

  StateLayout layout_;
  size_t key_room_;
  size_t fields_at_;
  size_t blobs_at_;
  size_t heads_at_;
  size_t due_at_;
  size_t stride_;

  HashIndex index_;
  Block entries_;
  EntryId allocated_ = 0;
  EntryId capacity_ = 0;
  /// The places of erased entries.
  std::vector<EntryId> free_;

  /// Holds the keys and blobs that are too long to lie in their entries.
  std::unique_ptr<std::pmr::unsynchronized_pool_resource> heap_;
  size_t heap_bytes_ = 0;

  std::unique_ptr<Members> members_;
  /// Timers that were superseded stay until their time.
  TimerQueue timers_;

  std::unique_ptr<Backing> backing_;
  std::unique_ptr<Evicted> evicted_;
  bool is_partial_ = false;
  size_t total_size_ = 0;
  bool is_tracking_ = false;
  std::vector<EntryId> dirty_;
  std::function<void()> before_release_;
  /// The size that was last reported to the budget.
  size_t counted_bytes_ = 0;
};

/// One entry of one table.
struct StateRef {
  StateTable* table = nullptr;
  EntryId entry = no_entry;

  template <class T>
  T get(FieldSlot<T> field) const {
    return table->get(entry, field);
  }
  template <class T>
  void set(FieldSlot<T> field, const T& value) const {
    table->set(entry, field, value);
  }
  std::string_view key() const { return table->key(entry); }
};

}  // namespace weir
