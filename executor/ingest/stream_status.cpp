#include "executor/ingest/stream_status.h"

namespace weir {

void StreamStatus::add(const StreamUpdate& update, Instant clock) {
  if (update.restarts) *this = {};
  rows += count_rows(update.batches);
  bytes += count_bytes(update.batches);
  duplicates += update.duplicates;
  watermark = update.watermark;
  for (const PartitionState& partition : update.partitions) partitions[partition.name] = partition;
  for (const RejectedRow& row : update.rejected) rejected.push_back({clock, row});
}

}  // namespace weir
