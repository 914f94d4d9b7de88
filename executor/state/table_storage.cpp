// The part of StateTable that has to do with the disk.

#include <algorithm>

#include "executor/state/evicted_entries.h"
#include "executor/state/table_backing.h"
#include "parser/user_error.h"

namespace weir {

EntryId StateTable::fetch(std::string_view key, uint32_t hash) { return evicted_->fetch(key, hash); }

/// Adds an entry that `total_size_` counts already.
EntryId StateTable::load_entry(const StoredEntry& stored, uint32_t hash, uint32_t flags) {
  const EntryId entry = add_entry(stored.key(), hash);
  assign(entry, stored);
  if (stored.due() != StoredEntry::unscheduled) schedule(entry, stored.due());
  give_flags(entry, flags);
  return entry;
}

/// For the entry that was added last.
void StateTable::give_flags(EntryId entry, uint32_t flags) {
  raise(entry, flags);
  if (has(entry, clean_flag) && !dirty_.empty() && dirty_.back() == entry) dirty_.pop_back();
}

size_t StateTable::evicted_bytes() const { return is_partial_ ? evicted_->bytes() : 0; }

void StateTable::reload() {
  if (!is_partial_) return;
  evicted_->fetch_all();
  is_partial_ = false;
}

void StateTable::recount() {
  if (!backing_) return;
  // The shared counter hears only of changes that matter, so threads seldom meet at it.
  const size_t now = bytes();
  if (std::max(now, counted_bytes_) - std::min(now, counted_bytes_) > counted_bytes_ / 16)
    backing_->budget().recount_state(std::exchange(counted_bytes_, now), now);
}

void StateTable::take_dirty(const std::function<void(EntryId)>& visit) {
  std::vector<EntryId> entries = std::exchange(dirty_, {});
  if (!std::exchange(is_tracking_, true)) for_each([&](EntryId entry) { entries.push_back(entry); });
  for (const EntryId entry : entries) {
    if (!is_live(entry) || has(entry, clean_flag)) continue;
    raise(entry, saved_flags);
    visit(entry);
  }
}

void StateTable::save(const BatchSink& sink) {
  backing_->save(sink);
  recount();
}

void StateTable::restore(std::string_view name, std::string_view value) { backing_->restore(name, value); }

void StateTable::finish_restoring() { backing_->take_unfinished(); }

bool StateTable::try_to_evict() {
  if (!backing_) return false;
  if (!evicted_) evicted_ = std::make_unique<Evicted>(*this, *backing_);
  try {
    backing_->store().scratch()->check_writable();
    evicted_->evict();
    return true;
  } catch (const UserError& error) {
    // Throwing would fail a view in the middle of a commit. `StateStore::check_can_grow` stops further input instead.
    backing_->store().note_failed_eviction(error, bytes());
    return false;
  }
}

void StateTable::relieve() {
  constexpr size_t least_share = 64;
  if (backing_ && backing_->store().is_over_budget() && bytes() > backing_->store().memory_bytes() / least_share)
    try_to_evict();
}

void StateTable::scan_resident(const Visitor& visit) {
  std::vector<EntryId> chunk;
  for (EntryId entry = 0; entry < allocated_; chunk.clear()) {
    for (; entry < allocated_ && chunk.size() < chunk_entries; ++entry) {
      if (is_live(entry)) chunk.push_back(entry);
    }
    visit(chunk);
  }
}

void StateTable::scan(const Visitor& visit) { is_partial_ ? evicted_->scan(visit) : scan_resident(visit); }

EntryCursor StateTable::copy_resident(bool sorted) const {
  std::vector<EntryId> entries;
  entries.reserve(size());
  for_each([&](EntryId entry) { entries.push_back(entry); });
  const auto key_of = [this](EntryId entry) { return key(entry); };
  if (sorted && !std::ranges::is_sorted(entries, {}, key_of)) std::ranges::sort(entries, {}, key_of);
  ByteWriter copy;
  for (const EntryId entry : entries) copy_entry(entry, copy);
  return entries_in(layout_, copy.take());
}

EntryCursor StateTable::snapshot(bool sorted) {
  if (!is_partial_) return copy_resident(sorted);
  if (sorted) return backing_->sorted_entries();
  // If this fails, the entries in memory have to be copied.
  try_to_evict();
  return [resident = copy_resident(false), evicted = evicted_->entries()] {
    const std::optional<StoredEntry> entry = resident();
    return entry ? entry : evicted();
  };
}

void StateTable::encode(EntryId entry, ByteWriter& out) const {
  out.raw(at(entry) + fields_at_, layout_.field_bytes);
  if (layout_.timed) out.fixed(has(entry, scheduled_flag) ? due(entry) : StoredEntry::unscheduled);
  for (uint32_t slot = 0; slot < layout_.blobs; ++slot) out.text(blob(entry, BlobSlot{slot}));
}

void StateTable::copy_entry(EntryId entry, ByteWriter& out) const {
  const std::string_view own = key(entry);
  size_t size = layout_.field_bytes + (layout_.timed ? sizeof(Instant) : 0);
  for (uint32_t slot = 0; slot < layout_.blobs; ++slot) size += sizeof(uint32_t) + blob(entry, BlobSlot{slot}).size();
  char* const head = out.extend(own.size() + 2 * sizeof(uint32_t));
  store(head, static_cast<uint32_t>(own.size()));
  copy_bytes(head + sizeof(uint32_t), own);
  store(head + sizeof(uint32_t) + own.size(), static_cast<uint32_t>(size));
  encode(entry, out);
}

}  // namespace weir
