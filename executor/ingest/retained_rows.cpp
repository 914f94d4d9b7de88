#include "executor/ingest/retained_rows.h"

#include "executor/storage/commit_codec.h"

namespace weir {

void RetainedRows::add(const StreamUpdate& update, const Commit& commit, const StreamDefinition& stream) {
  constexpr int64_t segments = 64;
  if (update.restarts) {
    begin_ = {commit.position, {}};
    segments_.clear();
  }
  const Mark& last_begin = segments_.size() < 2 ? begin_ : segments_.end()[-2];
  if (segments_.empty() || commit.clock - opened_at_ > stream.retention / segments ||
      end().bytes - last_begin.bytes > bytes() / segments) {
    segments_.push_back(end());
    opened_at_ = commit.clock;
  }
  Mark& mark = segments_.back();
  mark.position = next(commit.position);
  mark.bytes += stored_bytes(update);
  mark.rejected += update.rejected.size();
  mark.arrival = commit.clock;
  for (const Batch& batch : update.batches) {
    mark.gap.rows += batch.size;
    mark.gap.arrival = commit.clock;
    if (!stream.event_time) continue;
    const std::span times(batch.columns[stream.event_time->leaf]->values<int64_t>(), batch.size);
    mark.gap.event_time = std::max(mark.gap.event_time, instant_at(std::ranges::max(times)));
  }
}

Instant RetainedRows::next_trim(const StreamDefinition& stream) const {
  if (bytes() > stream.retention_bytes) return start_of_time;
  return segments_.empty() || stream.retention == forever ? end_of_time : segments_.front().arrival + stream.retention;
}

void RetainedRows::trim(Instant clock, const StreamDefinition& stream) {
  for (; next_trim(stream) <= clock; segments_.pop_front()) begin_ = segments_.front();
}

void RetainedRows::save(ByteWriter& out) const {
  out.fixed(begin_, opened_at_);
  out.count(segments_.size());
  for (const Mark& mark : segments_) out.fixed(mark);
}

void RetainedRows::restore(ByteReader& in) {
  in.fixed_into(begin_, opened_at_);
  segments_.resize(in.count());
  for (Mark& mark : segments_) in.fixed_into(mark);
}

}  // namespace weir
