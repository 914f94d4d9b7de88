#include "executor/result/row_store.h"

#include "executor/result/row_snapshot.h"

namespace weir {
namespace {

std::pair<std::optional<int64_t>, std::optional<int64_t>> bounds_in(std::string_view key) {
  const std::optional<int64_t> start = take_value<int64_t>(key);
  return {start, take_value<int64_t>(key)};
}

}  // namespace

RowStore::RowStore(const StateLayout& layout, Options options, const StateHome& home)
    : layout_(layout),
      options_(std::move(options)),
      home_(home),
      state_(home, 1),
      table_(state_.shard().declare(layout)) {
  table_.before_release([this] {
    let_snapshots_go();
    block_times_.clear();
    are_ids_in_order_ = true;
  });
}

StateTable::Found RowStore::insert(std::string_view key) {
  const auto [entry, is_new] = table_.insert(key);
  if (!snapshots_.empty()) tell_snapshots(entry, !is_new);
  if (entry / block_ids < block_times_.size()) block_times_[entry / block_ids].reset();
  if (is_new) {
    for (const std::unique_ptr<KeyIndex>& index : indexes_) index->add(key);
  }
  if (is_new && options_.is_ordered && are_ids_in_order_)
    are_ids_in_order_ =
        entry + 1 == table_.id_limit() && (entry == 0 || (table_.is_live(entry - 1) && table_.key(entry - 1) < key));
  return {entry, is_new};
}

void RowStore::erase(EntryId entry) {
  for (const std::unique_ptr<KeyIndex>& index : indexes_) index->remove(table_.key(entry));
  table_.erase(entry);
}

void RowStore::clear() {
  indexes_.clear();
  table_.clear();
}

void RowStore::restore() {
  indexes_.clear();
  state_.restore();
  for (EntryId entry = 1; options_.is_ordered && are_ids_in_order_ && entry < table_.id_limit(); ++entry)
    are_ids_in_order_ = table_.key(entry - 1) < table_.key(entry);
}

void RowStore::tell_snapshots(EntryId entry, bool was_there) {
  std::erase_if(snapshots_, [&](const std::weak_ptr<RowSnapshot>& weak) {
    const std::shared_ptr<RowSnapshot> snapshot = weak.lock();
    return !snapshot || !snapshot->note_change(entry, was_there);
  });
}

/// They share one copy of the entries that any of them has still to read.
void RowStore::let_snapshots_go() {
  if (snapshots_.empty()) return;
  const auto copy = std::make_shared<SetAsideRows>(home_.fresh());
  EntryId first = no_entry;
  for (const std::weak_ptr<RowSnapshot>& weak : std::exchange(snapshots_, {})) {
    if (const std::shared_ptr<RowSnapshot> snapshot = weak.lock()) first = std::min(first, snapshot->go_on_from(copy));
  }
  for (EntryId entry = first; entry < table_.id_limit(); ++entry) {
    if (table_.is_live(entry)) copy->add(table_, entry);
  }
}

const TimeRange& RowStore::times_in_block(EntryId block) {
  if (block >= block_times_.size()) block_times_.resize(block + 1);
  std::optional<TimeRange>& known = block_times_[block];
  if (known) return *known;
  TimeRange times = TimeRange::none();
  for (EntryId entry = block * block_ids; entry < std::min((block + 1) * block_ids, table_.id_limit()); ++entry) {
    if (!table_.is_live(entry)) continue;
    const Instant time = options_.time_of(entry);
    times.add({time, time});
  }
  return known.emplace(times);
}

KeyIndex* RowStore::index_by(const KeyPart& part) {
  constexpr size_t most_indexes = 4;
  const auto known = std::ranges::find(indexes_, part, &KeyIndex::part);
  if (known != indexes_.end()) return known->get();
  if (indexes_.size() == most_indexes) return nullptr;
  auto index = std::make_unique<KeyIndex>(part, home_.fresh());
  for (const EntryCursor next = snapshot({}); const std::optional<StoredEntry> row = next();) index->add(row->key());
  return indexes_.emplace_back(std::move(index)).get();
}

std::optional<std::string> RowStore::copy_rows_of(std::span<const std::string> keys,
                                                  const std::optional<KeyPart>& part) {
  constexpr size_t most_rows = 20'000;
  constexpr size_t most_bytes = size_t{4} << 20U;
  const bool needs_index = part && !part->is_whole();
  KeyIndex* const index = needs_index ? index_by(*part) : nullptr;
  ByteWriter copies;
  for (const std::string& key : keys) {
    if (needs_index && (index == nullptr || index->count(key) > most_rows)) return std::nullopt;
    std::vector<std::string> whole_keys = needs_index ? index->rows_of(key) : std::vector{key};
    if (options_.key_without_window) std::ranges::sort(whole_keys, {}, bounds_in);
    for (const std::string& whole : whole_keys) {
      if (copies.bytes().size() > most_bytes) return std::nullopt;
      if (const EntryId entry = table_.find(whole); entry != no_entry) table_.copy_entry(entry, copies);
    }
  }
  return copies.take();
}

EntryCursor RowStore::snapshot(SnapshotRequest request) {
  const std::optional<KeyPart>& part = request.rows.part ? request.rows.part : options_.key_without_window;
  if (std::optional<std::string> few = request.rows.keys ? copy_rows_of(*request.rows.keys, part) : std::nullopt)
    return entries_in(layout_, std::move(*few));
  // The store on disk has snapshots of its own, and a table of about one page is quicker to copy.
  if (table_.is_partial() || table_.bytes() <= 2 * request.page_bytes) return table_.snapshot(options_.is_ordered);
  const bool must_sort = options_.is_ordered && !are_ids_in_order_ && !request.on_overtaken;
  const auto snapshot = std::make_shared<RowSnapshot>(*this, std::move(request), must_sort);
  std::erase_if(snapshots_, std::mem_fn(&std::weak_ptr<RowSnapshot>::expired));
  snapshots_.push_back(snapshot);
  return [snapshot] { return snapshot->next(); };
}

}  // namespace weir
