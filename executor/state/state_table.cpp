#include "executor/state/state_table.h"

#include <algorithm>

#include "executor/state/members.h"
#include "executor/state/table_backing.h"

namespace weir {
namespace {

constexpr size_t rounded_up(size_t size) { return (size + 7) / 8 * 8; }

}  // namespace

StateTable::StateTable(const StateLayout& layout, StateHome home)
    : layout_(layout),
      key_room_(rounded_up(header_bytes + std::max(layout.key_bytes, sizeof(char*))) - header_bytes),
      fields_at_(header_bytes + key_room_),
      blobs_at_(fields_at_ + layout.field_bytes),
      heads_at_(blobs_at_ + layout.blobs * sizeof(Blob)),
      due_at_(heads_at_ + layout.member_sets * sizeof(EntryId)),
      stride_(rounded_up(due_at_ + (layout.timed ? sizeof(Instant) : 0))),
      index_(layout.compact),
      entries_(layout.compact),
      backing_(home.store ? std::make_unique<Backing>(*this, std::move(home)) : nullptr) {}

StateTable::~StateTable() {
  if (backing_) backing_->store().recount(counted_bytes_, 0);
}

size_t StateTable::bytes() const {
  return capacity_ * stride_ + index_.bytes() + heap_bytes_ + timers_.capacity() * sizeof(Timer) +
         (members_ ? members_->table.bytes() : 0) + (backing_ ? backing_->bytes() : 0);
}

EntryId StateTable::allocate_entry() {
  if (first_free_ != no_entry) return std::exchange(first_free_, load<EntryId>(at(first_free_) + header_bytes));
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
  std::copy(key.begin(), key.end(), room);
  index_.add(hash, entry);
  if (is_tracking_) dirty_.push_back(entry);
  return entry;
}

void StateTable::erase(EntryId entry) {
  const std::string_view own = key(entry);
  if (--total_size_ == 0) return clear();
  if (backing_ && has(entry, stored_flag)) {
    backing_->note_erasure(entry);
    recount();
  }
  index_.remove(hash_of(own), entry);
  erase_members(entry);
  for (uint32_t slot = 0; slot < layout_.blobs; ++slot) {
    const auto held = load<Blob>(blob_at(entry, BlobSlot{slot}));
    release(held.data, held.capacity);
  }
  if (own.size() > key_room_) release(load<char*>(at(entry) + header_bytes), own.size());
  store(at(entry), uint32_t{0});
  store(at(entry) + header_bytes, std::exchange(first_free_, entry));
}

void StateTable::clear() {
  if (backing_) backing_->forget();
  is_partial_ = false;
  total_size_ = 0;
  release_all();
}

void StateTable::release_all() {
  index_ = HashIndex(layout_.compact);
  entries_.release();
  allocated_ = capacity_ = 0;
  first_free_ = no_entry;
  heap_.reset();
  heap_bytes_ = 0;
  members_.reset();
  timers_ = std::vector<Timer>();
  dirty_ = std::vector<EntryId>();
  recount();
}

char* StateTable::allocate(size_t size) {
  if (!heap_) heap_ = std::make_unique<std::pmr::unsynchronized_pool_resource>();
  heap_bytes_ += size;
  if (heap_bytes_ % 4096 < size) recount();
  return static_cast<char*>(heap_->allocate(size, alignof(int64_t)));
}

void StateTable::release(char* bytes, size_t size) {
  if (bytes == nullptr) return;
  heap_->deallocate(bytes, size, alignof(int64_t));
  heap_bytes_ -= size;
}

std::span<char> StateTable::resize_blob(EntryId entry, BlobSlot slot, size_t size) {
  if (size > size_mask) throw std::length_error("a value is too long");
  touch(entry);
  auto held = load<Blob>(blob_at(entry, slot));
  if (size > held.capacity) {
    const size_t capacity = rounded_up(std::max<size_t>(size, held.capacity + held.capacity / 2));
    char* larger = allocate(capacity);
    std::copy_n(held.data, held.size, larger);
    release(held.data, held.capacity);
    held = {larger, 0, static_cast<uint32_t>(capacity)};
  }
  held.size = static_cast<uint32_t>(size);
  store(blob_at(entry, slot), held);
  return {held.data, size};
}

void StateTable::set_blob(EntryId entry, BlobSlot slot, std::string_view bytes) {
  std::ranges::copy(bytes, resize_blob(entry, slot, bytes.size()).data());
}

void StateTable::schedule(EntryId entry, Instant time) {
  if (has(entry, scheduled_flag) && load<Instant>(at(entry) + due_at_) <= time) return;
  touch(entry);
  raise(entry, scheduled_flag);
  store(at(entry) + due_at_, time);
  timers_.push_back({time, entry});
  std::push_heap(timers_.begin(), timers_.end());
}

EntryId StateTable::pop_due(Instant time) {
  while (true) {
    const Instant first = timers_.empty() ? end_of_time : timers_.front().due;
    if (is_partial_ && backing_->next_stored_due() < first && backing_->next_stored_due() <= time) {
      backing_->fetch_due();
      continue;
    }
    if (timers_.empty() || first > time) return no_entry;
    std::pop_heap(timers_.begin(), timers_.end());
    const auto [due, entry] = timers_.back();
    timers_.pop_back();
    if (!is_due_at(entry, due)) continue;
    touch(entry);
    lower(entry, scheduled_flag);
    return entry;
  }
}

Instant StateTable::next_due() const {
  return std::min(timers_.empty() ? end_of_time : timers_.front().due,
                  is_partial_ ? backing_->next_stored_due() : end_of_time);
}

}  // namespace weir
