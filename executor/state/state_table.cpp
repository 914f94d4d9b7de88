#include "executor/state/state_table.h"

#include <algorithm>

#include "executor/column/text_watch.h"
#include "executor/state/evicted_entries.h"
#include "executor/state/members.h"
#include "executor/state/table_backing.h"

namespace weir {
namespace {

constexpr size_t rounded_up(size_t size) { return (size + 7) / 8 * 8; }

/// Entries are quicker to use when they are aligned, and the blobs in them must be.
size_t padded(size_t size, const StateLayout& layout) {
  return layout.compact && layout.blobs == 0 ? size : rounded_up(size);
}

/// Any blob has room for as many bytes as its pointer takes.
size_t room_of_last_blob(const StateLayout& layout) { return std::max<size_t>(layout.last_blob_room, sizeof(char*)); }

}  // namespace

StateTable::StateTable(const StateLayout& layout, StateHome home)
    : layout_(layout),
      key_room_(padded(header_bytes + std::max(layout.key_bytes, sizeof(char*)), layout) - header_bytes),
      fields_at_(header_bytes + key_room_),
      blobs_at_(layout.blobs == 0 ? fields_at_ + layout.field_bytes : rounded_up(fields_at_ + layout.field_bytes)),
      heads_at_(blobs_at_ + layout.blobs * sizeof(Blob) + room_of_last_blob(layout) - sizeof(char*)),
      due_at_(heads_at_ + layout.member_sets * sizeof(EntryId)),
      stride_(padded(due_at_ + (layout.timed ? sizeof(Instant) : 0), layout)),
      index_(layout.compact),
      entries_(layout.compact),
      backing_(home.store ? std::make_unique<Backing>(*this, std::move(home)) : nullptr) {}

StateTable::~StateTable() {
  if (backing_) backing_->budget().recount_state(counted_bytes_, 0);
}

size_t StateTable::bytes() const {
  return capacity_ * stride_ + index_.bytes() + heap_bytes_ + timers_.bytes() + (members_ ? members_->bytes() : 0) +
         (backing_ ? backing_->bytes() : 0);
}

void StateTable::mark_dirty(EntryId entry) {
  lower(entry, clean_flag);
  dirty_.push_back(entry);
}

void StateTable::assign(EntryId entry, const StoredEntry& stored) {
  touch(entry);
  copy_bytes(at(entry) + fields_at_, stored.fields());
  for (uint32_t slot = 0; slot < layout_.blobs; ++slot) set_blob(entry, BlobSlot{slot}, stored.blob(BlobSlot{slot}));
}

EntryId StateTable::allocate_entry() {
  if (!free_.empty()) {
    const EntryId entry = free_.back();
    free_.pop_back();
    return entry;
  }
  if (allocated_ == capacity_) {
    const size_t wanted = size_t{capacity_} + 2 + (layout_.compact ? capacity_ / 32 : capacity_ / 2);
    if (wanted >= no_entry / 2) throw std::bad_alloc();
    entries_.grow(wanted * stride_);
    capacity_ = static_cast<EntryId>(wanted);
    recount();
  }
  return allocated_++;
}

EntryId StateTable::add_entry(std::string_view key, uint32_t hash) {
  if (key.size() > size_mask) throw std::length_error("a key is too long");
  const EntryId entry = allocate_entry();
  std::memset(at(entry), 0, stride_);
  store(at(entry), static_cast<uint32_t>(key.size()) | live_flag);
  char* room = at(entry) + header_bytes;
  if (key.size() > key_room_) {
    char* outside = allocate(key.size());
    store(std::exchange(room, outside), outside);
  }
  copy_bytes(room, key);
  index_.add(hash, entry);
  if (is_tracking_) dirty_.push_back(entry);
  return entry;
}

std::vector<EntryId> StateTable::insert_keys_of(const StateTable& other, std::span<const EntryId> entries) {
  std::vector<EntryId> own(entries.size());
  std::array<uint32_t, preloaded_keys> hashes{};
  for (size_t first = 0; first < entries.size(); first += hashes.size()) {
    const size_t count = std::min(hashes.size(), entries.size() - first);
    for (size_t i = 0; i < count; ++i) hashes[i] = hash_of(other.key(entries[first + i]));
    preload_keys(count, [&](size_t i) { return hashes[i]; });
    for (size_t i = 0; i < count; ++i) own[first + i] = insert(other.key(entries[first + i]), hashes[i]).entry;
  }
  return own;
}

EntryId StateTable::append() {
  const EntryId entry = allocate_entry();
  std::memset(at(entry), 0, stride_);
  return entry;
}

void StateTable::erase(EntryId entry) { erase(entry, hash_of(key(entry))); }

void StateTable::erase(std::span<const EntryId> entries) {
  std::array<uint32_t, preloaded_keys> hashes{};
  for (size_t first = 0; first < entries.size(); first += hashes.size()) {
    const size_t count = std::min(hashes.size(), entries.size() - first);
    for (size_t i = 0; i < count; ++i) hashes[i] = hash_of(key(entries[first + i]));
    for (size_t i = 0; i < count; ++i) preload_index(hashes[i]);
    for (size_t i = 0; i < count; ++i) erase(entries[first + i], hashes[i]);
  }
}

void StateTable::erase(EntryId entry, uint32_t hash) {
  const std::string_view own = key(entry);
  if (--total_size_ == 0) return clear();
  if (backing_ && has(entry, stored_flag)) {
    backing_->note_erasure(entry);
    recount();
  }
  index_.remove(hash, entry);
  erase_members(entry);
  for (uint32_t slot = 0; slot < layout_.blobs; ++slot) {
    const auto held = load<Blob>(blob_at(entry, BlobSlot{slot}));
    if (held.capacity != 0) release(held.data, held.capacity);
  }
  if (own.size() > key_room_) release(load<char*>(at(entry) + header_bytes), own.size());
  store(at(entry), uint32_t{0});
  free_.push_back(entry);
}

EntryId StateTable::find_existing(std::string_view key) {
  const EntryId entry = find(key);
  if (entry == no_entry) throw DamagedRecord();
  return entry;
}

void StateTable::clear() {
  if (backing_) backing_->forget();
  if (evicted_) evicted_->clear();
  is_partial_ = false;
  total_size_ = 0;
  release_all();
}

void StateTable::release_all() {
  if (before_release_) before_release_();
  index_ = HashIndex(layout_.compact);
  entries_.release();
  allocated_ = capacity_ = 0;
  free_ = std::vector<EntryId>();
  heap_.reset();
  heap_bytes_ = 0;
  members_.reset();
  timers_ = {};
  dirty_ = std::vector<EntryId>();
  recount();
}

char* StateTable::allocate(size_t size) {
  // One key's values can outgrow the budget, since they are evicted only between batches.
  if ((heap_bytes_ + size) % 4096 < size) TextWatch::tell(size, (heap_bytes_ + size) / 3 * 4);
  if (!heap_) heap_ = std::make_unique<std::pmr::unsynchronized_pool_resource>();
  heap_bytes_ += size;
  if (heap_bytes_ % 4096 < size) recount();
  return static_cast<char*>(heap_->allocate(size, alignof(int64_t)));
}

void StateTable::release(char* bytes, size_t size) {
  heap_->deallocate(bytes, size, alignof(int64_t));
  heap_bytes_ -= size;
}

std::span<char> StateTable::resize_blob(EntryId entry, BlobSlot slot, size_t size) {
  if (size > size_mask) throw std::length_error("a value is too long");
  touch(entry);
  char* const place = blob_at(entry, slot);
  const auto held = load<Blob>(place);
  const bool is_last = static_cast<uint32_t>(slot) + 1 == layout_.blobs;
  const bool fits = size <= (is_last ? room_of_last_blob(layout_) : sizeof(char*));
  if (fits ? held.capacity != 0 : size > held.capacity) {
    const size_t capacity = fits ? 0 : rounded_up(std::max<size_t>(size, held.capacity + held.capacity / 2));
    char* const moved = fits ? place + offsetof(Blob, data) : allocate(capacity);
    std::copy_n(blob_bytes(entry, slot).data(), std::min<size_t>(held.size, size), moved);
    if (held.capacity != 0) release(held.data, held.capacity);
    if (!fits) store(place + offsetof(Blob, data), moved);
    store(place + offsetof(Blob, capacity), static_cast<uint32_t>(capacity));
  }
  store(place + offsetof(Blob, size), static_cast<uint32_t>(size));
  return blob_bytes(entry, slot);
}

void StateTable::set_blob(EntryId entry, BlobSlot slot, std::string_view bytes) {
  std::ranges::copy(bytes, resize_blob(entry, slot, bytes.size()).data());
}

void StateTable::schedule(EntryId entry, Instant time) {
  if (has(entry, scheduled_flag) && load<Instant>(at(entry) + due_at_) <= time) return;
  touch(entry);
  raise(entry, scheduled_flag);
  store(at(entry) + due_at_, time);
  timers_.push({time, entry});
}

std::vector<EntryId> StateTable::take_due(Instant time) {
  constexpr size_t most_entries = 1024;
  std::vector<EntryId> entries;
  // The caller may evict after each chunk, so what has been read from disk is not handed out a few at a time.
  while (entries.empty() || (is_partial_ && entries.size() < chunk_entries)) {
    if (is_partial_ && evicted_->has_due(time) && evicted_->next_due() < timers_.first_due()) {
      evicted_->fetch_due(time);
      continue;
    }
    const std::vector<TimerQueue::Timer> timers = timers_.take(time, most_entries);
    if (timers.empty()) break;
    entries.reserve(timers.size());
    for (const TimerQueue::Timer& timer : timers) preload(timer.entry);
    for (const auto& [due, entry] : timers) {
      if (!is_due_at(entry, due)) continue;
      touch(entry);
      lower(entry, scheduled_flag);
      entries.push_back(entry);
    }
  }
  return entries;
}

Instant StateTable::next_due() const {
  return std::min(timers_.first_due(), is_partial_ ? evicted_->next_due() : end_of_time);
}

}  // namespace weir
