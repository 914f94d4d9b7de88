#include "executor/ingest/stream_status.h"

#include "executor/storage/commit_codec.h"

namespace weir {

StreamStatus::StreamStatus(const StateHome& home) : state_(home, 1) {}

void StreamStatus::add(const StreamUpdate& update, Instant clock) {
  const std::lock_guard lock(mutex_);
  if (update.restarts) {
    counts_ = {};
    partitions_.clear();
    rejected_.clear();
  }
  counts_.rows += count_rows(update.batches);
  counts_.duplicates += update.duplicates;
  watermark_ = update.watermark;
  for (const PartitionState& partition : update.partitions) {
    partitions_[partition.name] = partition;
    if (partition.is_gone) partitions_.erase(partition.name);
  }
  for (const auto& [key, value] : update.offsets) {
    const EntryId entry = offsets_.insert(key).entry;
    value.empty() ? offsets_.erase(entry) : offsets_.set_blob(entry, record_, value);
  }

  const auto keep = [&](StateTable& table, std::string_view key, const auto& record) {
    ByteWriter out;
    write(out, record);
    const EntryId entry = table.insert(key).entry;
    table.set(entry, arrival_, clock);
    table.set_blob(entry, record_, out.bytes());
    return entry;
  };
  for (const RejectedRow& row : update.rejected) keep(rejected_, sortable(counts_.rejected++), row);
  while (receipts_.next_due() <= clock) receipts_.erase(receipts_.take_due(clock));
  for (const Receipt& receipt : update.receipts)
    receipts_.schedule(keep(receipts_, receipt.key, receipt), clock + receipt_lifetime);
  state_.relieve();
}

void StreamStatus::trim_rejected(uint64_t count) {
  const std::lock_guard lock(mutex_);
  for (; trimmed_rejected_ < count; ++trimmed_rejected_) {
    rejected_.erase(rejected_.find_existing(sortable(trimmed_rejected_)));
    if (trimmed_rejected_ % StateTable::chunk_entries == 0) state_.relieve();
  }
}

StreamStatus::RejectedRows StreamStatus::rejected_rows() {
  const std::lock_guard lock(mutex_);
  return [next = rejected_.snapshot(true), record = record_, arrival = arrival_]() -> RejectedRows::result_type {
    const std::optional<StoredEntry> entry = next();
    if (!entry) return std::nullopt;
    ByteReader in(entry->blob(record));
    return std::pair{read_rejected_row(in), entry->get(arrival)};
  };
}

std::optional<Receipt> StreamStatus::find_receipt(const std::string& key, Instant clock) {
  const std::lock_guard lock(mutex_);
  const EntryId entry = receipts_.find(key);
  if (entry == no_entry || receipts_.get(entry, arrival_) + receipt_lifetime <= clock) return std::nullopt;
  ByteReader in(receipts_.blob(entry, record_));
  return read_receipt(in);
}

SourceOffsets StreamStatus::offsets() {
  const std::lock_guard lock(mutex_);
  SourceOffsets all;
  const EntryCursor next = offsets_.snapshot(false);
  while (const std::optional<StoredEntry> entry = next()) all.emplace(entry->key(), entry->blob(record_));
  return all;
}

void StreamStatus::relieve() {
  const std::lock_guard lock(mutex_);
  state_.relieve();
}

size_t StreamStatus::bytes() {
  const std::lock_guard lock(mutex_);
  return state_.bytes();
}

void StreamStatus::save(ByteWriter& out) const {
  out.fixed(counts_, trimmed_rejected_, watermark_);
  out.count(partitions_.size());
  for (const auto& [name, partition] : partitions_) write(out, partition);
}

void StreamStatus::restore(ByteReader& in) {
  in.fixed_into(counts_, trimmed_rejected_);
  watermark_ = in.time();
  for (size_t left = in.count(); left > 0; --left) {
    const PartitionState partition = read_partition(in);
    partitions_[partition.name] = partition;
  }
  state_.restore();
}

}  // namespace weir
