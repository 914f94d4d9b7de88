#pragma once

#include <functional>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>

#include "executor/column/bytes.h"
#include "executor/state/hash_index.h"
#include "executor/state/state_layout.h"
#include "parser/value/instant.h"

namespace weir {

/// The one kind of state: a flat hash table from encoded keys to entries of a fixed layout, with a time index and dirty
/// tracking. One thread uses it at a time. Inserting moves entries, so hold an `EntryId`, not a key or a pointer.
class StateTable {
 public:
  struct Found {
    EntryId entry;
    bool inserted;
  };

  /// An entry, or with `member` one value in one of its sets, that was written or erased.
  struct Change {
    std::string key;
    std::optional<std::pair<MemberSet, std::string>> member;
    bool erased = false;
  };

  explicit StateTable(const StateLayout& layout);
  StateTable(const StateTable&) = delete;
  StateTable& operator=(const StateTable&) = delete;
  ~StateTable();

  size_t size() const { return index_.size(); }
  size_t bytes() const;

  /// `hash` is the low half of `hash_bytes(key)`.
  EntryId find(std::string_view key, uint32_t hash) const {
    return index_.find(hash, [&](EntryId entry) { return has_key(entry, key); });
  }
  EntryId find(std::string_view key) const { return find(key, hash_of(key)); }

  /// Finds the entry or makes it. Either way it counts as written.
  Found insert(std::string_view key, uint32_t hash) {
    const EntryId entry = find(key, hash);
    if (entry == no_entry) return {add_entry(key, hash), true};
    touch(entry);
    return {entry, false};
  }
  Found insert(std::string_view key) { return insert(key, hash_of(key)); }

  /// Whether `entry`, which may be any number, is in use and has this key.
  bool holds(EntryId entry, std::string_view key) const {
    return entry < allocated_ && is_live(entry) && has_key(entry, key);
  }

  /// Lookups in large tables go faster if these are called some rows ahead, the first well before the second.
  void prefetch_index(uint32_t hash) const { index_.prefetch(hash); }
  void prefetch_entry(uint32_t hash) const {
    if (const EntryId entry = index_.guess(hash); entry != no_entry) __builtin_prefetch(at(entry));
  }

  /// With its blobs and members. A table that becomes empty gives its memory back.
  void erase(EntryId entry);
  void clear();

  /// In order of insertion, if nothing was erased. `visit` may erase the entry that it is given.
  template <class Visitor>
  void for_each(Visitor visit) const {
    for (EntryId entry = 0; entry < allocated_; ++entry) {
      if (is_live(entry)) visit(entry);
    }
  }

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
    const auto found = load<Blob>(blob_at(entry, slot));
    return {found.data, found.size};
  }
  void set_blob(EntryId entry, BlobSlot slot, std::string_view bytes);
  /// Keeps the contents that fit. The bytes are aligned for any 8-byte type.
  std::span<char> resize_blob(EntryId entry, BlobSlot slot, size_t size);

  /// Changes how often `value` is in the set, and returns that count. At zero the value is gone.
  int64_t add_member(EntryId entry, MemberSet set, std::string_view value, int64_t delta);
  void for_each_member(EntryId entry, MemberSet set, const std::function<void(std::string_view, int64_t)>& visit) const;

  /// Makes the entry due at `time`, unless it is due sooner.
  void schedule(EntryId entry, Instant time);
  /// Takes one entry that is due by `time` out of the time index.
  EntryId pop_due(Instant time);
  /// No entry is due before this.
  Instant next_due() const { return timers_.empty() ? end_of_time : timers_.front().due; }

  /// What changed since the last call, erasures first; the first call gives everything. Until then, tracking is free.
  std::vector<Change> take_changes();

 private:
  struct Blob {
    char* data;
    uint32_t size;
    uint32_t capacity;
  };
  struct Timer {
    Instant due;
    EntryId entry;
    bool operator<(const Timer& other) const { return due > other.due; }
  };
  struct Members;

  // An entry starts with its key's size and these flags.
  static constexpr uint32_t header_bytes = 4;
  static constexpr uint32_t live_flag = 1U << 31U;
  static constexpr uint32_t clean_flag = 1U << 30U;
  static constexpr uint32_t scheduled_flag = 1U << 29U;
  static constexpr uint32_t size_mask = scheduled_flag - 1;

  static uint32_t hash_of(std::string_view key) { return static_cast<uint32_t>(hash_bytes(key)); }

  char* at(EntryId entry) const { return entries_.data() + size_t{entry} * stride_; }
  char* blob_at(EntryId entry, BlobSlot slot) const {
    return at(entry) + blobs_at_ + static_cast<size_t>(slot) * sizeof(Blob);
  }
  char* head_at(EntryId entry, MemberSet set) const {
    return at(entry) + heads_at_ + static_cast<size_t>(set) * sizeof(EntryId);
  }
  uint32_t header(EntryId entry) const { return load<uint32_t>(at(entry)); }
  bool is_live(EntryId entry) const { return (header(entry) & live_flag) != 0; }

  bool has_key(EntryId entry, std::string_view wanted) const {
    const std::string_view own = key(entry);
    return own.size() == wanted.size() && same_bytes(own.data(), wanted.data(), own.size());
  }

  void touch(EntryId entry) {
    if (!tracking_ || (header(entry) & clean_flag) == 0) return;
    store(at(entry), header(entry) & ~clean_flag);
    dirty_.push_back(entry);
  }

  EntryId add_entry(std::string_view key, uint32_t hash);
  EntryId allocate_entry();
  char* allocate(size_t size);
  void release(char* bytes, size_t size);
  void release_all();
  void erase_members(EntryId entry);
  void take_member_changes(std::vector<Change>& changes);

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
  /// Erased entries are chained through their key's room.
  EntryId first_free_ = no_entry;

  /// Long keys and blobs.
  std::unique_ptr<std::pmr::unsynchronized_pool_resource> heap_;
  size_t heap_bytes_ = 0;

  std::unique_ptr<Members> members_;
  /// A heap, in which timers that were superseded stay until their time.
  std::vector<Timer> timers_;

  bool tracking_ = false;
  std::vector<EntryId> dirty_;
  std::vector<Change> erased_;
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
