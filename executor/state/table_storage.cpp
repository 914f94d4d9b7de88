// The part of StateTable that has to do with the store.

#include <algorithm>

#include "executor/state/table_backing.h"
#include "parser/user_error.h"

namespace weir {

EntryId StateTable::fetch(std::string_view key, uint32_t hash) { return backing_->fetch(key, hash); }

size_t StateTable::evicted_bytes() const {
  return is_partial_ ? (total_size_ - size()) * (stride_ * 3 / 2 + backing_->heap_bytes_an_entry()) : 0;
}

void StateTable::reload() {
  if (is_partial_ && try_to_evict()) backing_->reload();
}

void StateTable::recount() {
  if (!backing_) return;
  // The shared counter hears only of changes that matter, so threads seldom meet at it.
  const size_t now = bytes();
  if (std::max(now, counted_bytes_) - std::min(now, counted_bytes_) > counted_bytes_ / 16)
    backing_->budget().recount_state(std::exchange(counted_bytes_, now), now);
}

void StateTable::mark_stored(EntryId entry) {
  raise(entry, clean_flag | stored_flag);
  if (!dirty_.empty() && dirty_.back() == entry) dirty_.pop_back();
}

void StateTable::sort_by_key(std::vector<EntryId>& entries) const {
  const auto key_of = [this](EntryId entry) { return key(entry); };
  if (!std::ranges::is_sorted(entries, {}, key_of)) std::ranges::sort(entries, {}, key_of);
}

void StateTable::take_dirty(bool sorted, const std::function<void(EntryId)>& visit) {
  std::vector<EntryId> entries = std::exchange(dirty_, {});
  if (!std::exchange(is_tracking_, true)) for_each([&](EntryId entry) { entries.push_back(entry); });
  std::erase_if(entries, [this](EntryId entry) { return !is_live(entry); });
  if (sorted) sort_by_key(entries);
  for (const EntryId entry : entries) {
    if (has(entry, clean_flag)) continue;
    raise(entry, clean_flag | stored_flag);
    visit(entry);
  }
}

void StateTable::save(const BatchSink& sink) {
  backing_->save(sink);
  recount();
}

void StateTable::restore(std::string_view name, std::string_view value) { backing_->restore(name, value); }

void StateTable::finish_restoring() { backing_->finish_restoring(); }

bool StateTable::try_to_evict() {
  if (!backing_ || !backing_->store().is_writable()) return false;
  try {
    backing_->evict();
    return true;
  } catch (const UserError&) {
    // Memory is the lesser evil. Checkpoints report that the store is failing.
    return false;
  }
}

void StateTable::relieve() {
  constexpr size_t least_share = 64;
  if (backing_ && backing_->store().is_over_budget() && bytes() > backing_->store().memory_bytes() / least_share)
    try_to_evict();
}

void StateTable::scan(const Visitor& visit) {
  if (is_partial_) return backing_->scan(visit);
  std::vector<EntryId> chunk;
  for (EntryId entry = 0; entry < allocated_; chunk.clear()) {
    for (; entry < allocated_ && chunk.size() < chunk_entries; ++entry) {
      if (is_live(entry)) chunk.push_back(entry);
    }
    visit(chunk);
  }
}

EntryCursor StateTable::snapshot(bool sorted) {
  if (is_partial_) return backing_->stored_entries();
  std::vector<EntryId> entries;
  entries.reserve(size());
  for_each([&](EntryId entry) { entries.push_back(entry); });
  if (sorted) sort_by_key(entries);

  ByteWriter copy;
  for (const EntryId entry : entries) copy_entry(entry, copy);
  return entries_in(layout_, copy.take());
}

void StateTable::copy_entry(EntryId entry, ByteWriter& out) const {
  const std::string_view own = key(entry);
  size_t size = layout_.field_bytes + (layout_.timed ? sizeof(Instant) : 0);
  for (uint32_t slot = 0; slot < layout_.blobs; ++slot) size += sizeof(uint32_t) + blob(entry, BlobSlot{slot}).size();
  char* const head = out.extend(own.size() + 2 * sizeof(uint32_t));
  store(head, static_cast<uint32_t>(own.size()));
  copy_bytes(head + sizeof(uint32_t), own);
  store(head + sizeof(uint32_t) + own.size(), static_cast<uint32_t>(size));
  Backing::encode(*this, entry, out);
}

}  // namespace weir
