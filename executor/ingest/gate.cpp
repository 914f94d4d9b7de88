#include "executor/ingest/gate.h"

#include <utility>

#include "executor/column/row_op.h"

namespace weir {

Gate::Gate(const StreamDefinition& stream, size_t batch_rows, const StateHome& home)
    : stream_(&stream),
      home_(home),
      dedup_(stream.dedup ? std::make_unique<Deduplicator>(stream, home) : nullptr),
      present_(stream.text.is_change_feed ? std::make_unique<PresentKeys>(stream, home) : nullptr),
      batch_rows_(batch_rows),
      rows_(batch_rows) {}

void Gate::alter(const StreamDefinition& stream, Duration elapsed) {
  if (!stream.dedup || !stream_->dedup || stream.dedup->key != stream_->dedup->key) dedup_.reset();
  if (stream.dedup && !dedup_) dedup_ = std::make_unique<Deduplicator>(stream, home_);
  if (stream.dedup) dedup_->set_retention(stream.dedup->retention);
  if (stream.idle_advance != stream_->idle_advance)
    gains_from_ = stream.idle_advance ? elapsed + *stream.idle_advance : forever;
  stream_ = &stream;
}

Gate::Admission Gate::admit(ScreenedRows rows, const std::string& partition, Moment now,
                            const SourceProgress& progress) {
  const Admission before{rows_.size(), duplicates_};
  if (watermarks_.has_backlog()) gain_quiet_time(now.elapsed);
  if (progress.backlog) watermarks_.set_backlog(*progress.backlog, now.elapsed);
  if (!rows.batches.empty()) {
    notice_idleness(now.elapsed);
    gain_quiet_time(now.elapsed);
    const Partition index = watermarks_.wake(partition, now.elapsed);
    if (stream_->idle_advance) gains_from_ = now.elapsed + *stream_->idle_advance;
    for (const ScreenedBatch& batch : rows.batches) admit_rows(batch, 0, index, now.clock, false);
  }
  reject(std::move(rows.rejected));
  if (!progress.has_more) watermarks_.end_backlog(partition);
  watermarks_.see_empty(progress.seen_empty, now.elapsed);
  for (const std::string& gone : progress.gone) watermarks_.drop(gone);
  for (const auto& [key, value] : progress.offsets) offsets_[key] = value;
  return {rows_.size() - before.accepted, duplicates_ - before.duplicates};
}

Row Gate::admit_while_lowest(const ScreenedBatch& rows, Row begin, Partition partition, Instant clock) {
  return admit_rows(rows, begin, partition, clock, true);
}

void Gate::reject(std::vector<RejectedRow> rows) { std::ranges::move(rows, std::back_inserter(rejected_)); }

bool Gate::is_new(const Batch& batch, const DedupKeys& keys, Row row, Instant watermark, Instant clock) {
  if (!stream_->event_time) return dedup_->accept(keys, row, clock, clock);
  const Instant time = instant_at(batch.columns[stream_->event_time->leaf]->values<int64_t>()[row]);
  return dedup_->accept(keys, row, watermark, std::max(time, watermark));
}

void Gate::add_run(const Batch& batch, AdmittedRows::Source source, Row begin, Row end) {
  rows_.add(source, begin, end);
  if (present_) present_->follow(batch, begin, end);
}

void Gate::truncate(const Batch& like) {
  for (const Batch& deletes : present_->take_all(like, batch_rows_))
    rows_.add(rows_.add_source(deletes), 0, static_cast<Row>(deletes.size));
}

Row Gate::admit_rows(const ScreenedBatch& rows, Row begin, Partition partition, Instant clock, bool while_lowest) {
  const auto [known, is_first] = sources_.try_emplace(partition);
  if (is_first || begin == 0) known->second = rows_.add_source(rows.batch);
  const AdmittedRows::Source source = known->second;

  const Watermarks::Rank rival = watermarks_.lowest_besides(partition);
  const int64_t* marks = rows.marks ? rows.marks->values<int64_t>() : nullptr;
  Instant own = watermarks_.of(partition);
  Instant watermark = watermarks_.stream();
  rows_.note_watermark(watermark);

  Row run = begin;
  Row end = static_cast<Row>(rows.batch.size);
  for (Row row = begin; row < end; ++row) {
    if (dedup_ && !is_new(rows.batch, rows.keys, row, watermark, clock)) {
      rows_.add(source, std::exchange(run, row + 1), row);
      ++duplicates_;
    } else if (present_ && has_op(rows.batch.columns[StreamDefinition::op_leaf].get(), row, truncate_op)) {
      add_run(rows.batch, source, std::exchange(run, row + 1), row);
      truncate(rows.batch);
    } else if (marks != nullptr && instant_at(marks[row]) > own && !rows.marks->is_null(row)) {
      own = instant_at(marks[row]);
      watermark = std::max(watermark, std::min(own, rival.first));
      rows_.note_watermark(watermark, row + 1 - run);
      if (while_lowest && Watermarks::Rank{own, partition} > rival) end = row + 1;
    }
  }
  add_run(rows.batch, source, run, end);
  watermarks_.raise(partition, own);
  return end;
}

void Gate::excuse_silence(Duration waited, Duration elapsed) {
  if (waited > std::min(stream_->idle_timeout.value_or(forever), stream_->idle_advance.value_or(forever)) / 2)
    resume(elapsed);
}

void Gate::notice_idleness(Duration elapsed) {
  if (stream_->idle_timeout)
    watermarks_.idle_if_quiet_for(*stream_->idle_timeout,
                                  stream_->vouches_for_silence ? std::nullopt : std::optional{elapsed});
}

void Gate::forget_quiet_partitions(Duration elapsed) {
  const bool is_crowded = watermarks_.count() >= max_partitions / 2 && (stream_->idle_timeout || !stream_->event_time);
  if (!stream_->connector.empty() || (elapsed < next_forgetting_ && !is_crowded)) return;
  next_forgetting_ = elapsed + std::chrono::minutes{1};
  watermarks_.drop_quiet_since(is_crowded && !stream_->event_time ? elapsed : elapsed - std::chrono::days{1},
                               is_crowded);
}

void Gate::gain_quiet_time(Duration elapsed) {
  // A source that has rows waiting, or cannot be reached, is not quiet.
  if (stream_->idle_advance && watermarks_.has_backlog()) gains_from_ = elapsed + *stream_->idle_advance;
  if (stream_->idle_advance && stream_->vouches_for_silence)
    elapsed = std::min(elapsed, watermarks_.all_seen_empty_at());
  if (elapsed <= gains_from_ || !is_finite(watermarks_.stream())) return;
  const auto gain = std::chrono::floor<std::chrono::milliseconds>(elapsed - gains_from_);
  gains_from_ += gain;
  watermarks_.lift(std::min(watermarks_.stream() + gain, latest_timestamp));
}

bool Gate::has_update() const {
  return rows_.size() > 0 || duplicates_ > 0 || !rejected_.empty() || !receipts_.empty() || !offsets_.empty() ||
         watermarks_.has_changes() || watermarks_.stream() != reported_watermark_;
}

void Gate::sweep(Instant clock) {
  if (dedup_) dedup_->sweep(stream_->event_time ? watermarks_.stream() : clock);
  if (state() != nullptr) state()->relieve();
}

StreamUpdate Gate::take_update(StreamId stream, LogPosition position, Instant clock) {
  const uint64_t first = std::exchange(next_ordinal_, next_ordinal_ + rows_.size());
  reported_watermark_ = watermarks_.stream();
  StreamUpdate update{stream,
                      false,
                      rows_.take({position, first}),
                      reported_watermark_,
                      watermarks_.take_changes(),
                      std::exchange(duplicates_, 0),
                      std::exchange(rejected_, {}),
                      std::exchange(receipts_, {}),
                      std::exchange(offsets_, {})};
  sources_.clear();
  for (size_t leaf = 0; leaf < stream_->columns.size(); ++leaf) {
    if (stream_->columns[leaf]) continue;
    for (Batch& batch : update.batches) {
      Column arrival(Storage::int64, batch.size);
      arrival.fill(batch.rows(), micros_of(truncated(clock, 3)));
      batch.columns[leaf] = share(std::move(arrival));
    }
  }
  sweep(clock);
  return update;
}

void Gate::restore(const StreamStatus& status) {
  std::vector<PartitionState> partitions;
  partitions.reserve(status.partitions().size());
  for (const auto& [name, partition] : status.partitions()) partitions.push_back(partition);
  watermarks_.restore(partitions, reported_watermark_ = status.watermark());
  next_ordinal_ = status.counts().rows;
  if (state() != nullptr) state()->restore();
}

void Gate::restore(const StreamUpdate& update, Instant clock) {
  for (const Batch& batch : update.batches) {
    next_ordinal_ += batch.size;
    if (present_) present_->follow(batch, 0, static_cast<Row>(batch.size));
    if (!stream_->dedup) continue;
    const DedupKeys keys(batch, *stream_->dedup);
    WatermarkCursor watermarks(batch);
    for (const Row row : batch.rows()) is_new(batch, keys, row, watermarks.before(row), clock);
  }
  watermarks_.restore(update.partitions, reported_watermark_ = update.watermark);
  sweep(clock);
}

void Gate::resume(Duration elapsed) {
  watermarks_.resume(elapsed);
  if (stream_->idle_advance) gains_from_ = elapsed + *stream_->idle_advance;
}

}  // namespace weir
