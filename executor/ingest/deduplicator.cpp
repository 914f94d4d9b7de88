#include "executor/ingest/deduplicator.h"

namespace weir {
namespace {

/// Each table is swept this often in one retention, which bounds the share of memory that expired keys hold.
constexpr size_t sweeps_a_retention = 32;

}  // namespace

DedupKeys::DedupKeys(const Batch& batch, const Deduplication& dedup) : hashes(batch.size), has_null(batch.size) {
  const std::vector<const Column*> columns = columns_at(batch, dedup.key);
  keys = EncodedRows(columns, batch.rows(), Encoding::key);
  for (const Row row : batch.rows()) {
    hashes[row] = hash_bytes(keys[row]);
    has_null[row] = std::ranges::any_of(columns, [row](const Column* column) { return column->is_null(row); });
  }
}

Deduplicator::Deduplicator(const StreamDefinition& stream, const StateHome& home)
    : retention_(stream.dedup->retention), state_(home, key_group_count) {
  std::vector<Storage> storages;
  for (const size_t leaf : stream.dedup->key) storages.push_back(stream.shape.leaves[leaf].type.storage());
  StateLayout layout{.key_bytes = usual_encoded_size(storages), .compact = true};
  expiry_ = layout.add_field<Instant>();
  for (size_t group = 0; group < key_group_count; ++group) tables_[group] = &state_.shard(group).declare(layout);
}

bool Deduplicator::accept(const DedupKeys& keys, Row row, Instant now, Instant since) {
  if (row % StateTable::preloaded_keys == 0) {
    for (size_t i = row; i < std::min(row + StateTable::preloaded_keys, keys.hashes.size()); ++i)
      table_of(keys.hashes[i]).preload_index(static_cast<uint32_t>(keys.hashes[i]));
  }
  if (keys.has_null[row]) return true;
  StateTable& table = table_of(keys.hashes[row]);
  const auto [entry, is_new] = table.insert(keys.keys[row], static_cast<uint32_t>(keys.hashes[row]));
  if (!is_new && now < table.get(entry, expiry_)) return false;
  table.set(entry, expiry_, since + retention_);
  return true;
}

void Deduplicator::sweep(Instant now) {
  if (now == start_of_time) return;
  const Duration step = std::max(Duration{1}, retention_ / static_cast<int64_t>(sweeps_a_retention * key_group_count));
  swept_until_ = std::max(swept_until_, now - step * static_cast<int64_t>(key_group_count));
  for (; swept_until_ <= now - step; swept_until_ += step) {
    const size_t round = next_to_sweep_ / key_group_count;
    StateTable& table = *tables_[next_to_sweep_++ % key_group_count];
    // Keys on disk cost little room and much time.
    if (table.is_partial() && round % sweeps_a_retention != 0) continue;
    table.scan([&](std::span<const EntryId> entries) {
      for (const EntryId entry : entries) {
        if (table.get(entry, expiry_) <= now) table.erase(entry);
      }
    });
  }
}

}  // namespace weir
