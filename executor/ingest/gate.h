#pragma once

#include "executor/ingest/admitted_rows.h"
#include "executor/ingest/present_keys.h"
#include "executor/ingest/screener.h"
#include "executor/ingest/stream_status.h"
#include "executor/ingest/watermarks.h"

namespace weir {

/// When something happens, by both of the engine's clocks.
struct Moment {
  /// The arrival time, which never goes back.
  Instant clock;
  /// `Clock::elapsed`.
  Duration elapsed{};
};

/// Decides, once and in order, all that depends on a stream's past: which rows repeat, the watermark before each, and
/// which partitions are idle. Its decisions collect until `take_update`. For one thread.
class Gate {
 public:
  using Partition = Watermarks::Partition;

  struct Admission {
    uint64_t accepted = 0;
    uint64_t duplicates = 0;
  };

  /// `stream` must outlive it.
  Gate(const StreamDefinition& stream, size_t batch_rows, const StateHome& home);

  /// Goes on under another version of its stream. No update may be waiting.
  void alter(const StreamDefinition& stream, Duration elapsed);

  /// Takes one request whole. Past a limit it throws a UserError, having taken nothing. After any other failure it may
  /// have taken a part.
  Admission admit(ScreenedRows rows, const std::string& partition, Moment now, const SourceProgress& progress = {});

  /// For merging partitions: takes rows from `begin` on for as long as `partition` is the lowest, and returns the next.
  Row admit_while_lowest(const ScreenedBatch& rows, Row begin, Partition partition, Instant clock);
  void reject(std::vector<RejectedRow> rows);
  void add_receipt(Receipt receipt) { receipts_.push_back(std::move(receipt)); }
  const std::vector<Receipt>& receipts() const { return receipts_; }

  Watermarks& watermarks() { return watermarks_; }

  /// Senders have been kept waiting this long. If that could pass for idleness, quiet time is counted afresh.
  void excuse_silence(Duration waited, Duration elapsed);
  /// Applies the idle timeout.
  void notice_idleness(Duration elapsed);
  /// For a stream that is sent its rows: forgets the partitions that have been silent for a day. Near the limit on
  /// their number, it also forgets all that hold no watermark back.
  void forget_quiet_partitions(Duration elapsed);
  /// Applies the idle advance. It comes to the same however seldom it is called.
  void gain_quiet_time(Duration elapsed);

  /// Counts the rows since the last update, with the duplicates and the rejected ones.
  size_t pending_rows() const { return rows_.size() + duplicates_ + rejected_.size(); }
  bool has_update() const;
  /// Returns all decisions since the last update. `PROCTIME()` columns get `clock`.
  StreamUpdate take_update(StreamId stream, LogPosition position, Instant clock);

  /// Takes up the state of a checkpoint.
  void restore(const StreamStatus& status);
  /// Takes up the state that it had after it gave `update`.
  void restore(const StreamUpdate& update, Instant clock);
  /// Ends restoring. Quiet time is counted from here, so that downtime is not.
  void resume(Duration elapsed);

  /// Returns null unless the stream deduplicates or takes a change feed. No stream does both.
  StateSpace* state() { return dedup_ ? &dedup_->state() : present_ ? &present_->state() : nullptr; }

 private:
  Row admit_rows(const ScreenedBatch& rows, Row begin, Partition partition, Instant clock, bool while_lowest);
  bool is_new(const Batch& batch, const DedupKeys& keys, Row row, Instant watermark, Instant clock);
  void sweep(Instant clock);
  void add_run(const Batch& batch, AdmittedRows::Source source, Row begin, Row end);
  void truncate(const Batch& like);

  const StreamDefinition* stream_;
  StateHome home_;
  Watermarks watermarks_;
  std::unique_ptr<Deduplicator> dedup_;
  std::unique_ptr<PresentKeys> present_;
  size_t batch_rows_;
  uint64_t next_ordinal_ = 0;
  /// The idle advance counts the time from here on.
  Duration gains_from_ = forever;
  Duration next_forgetting_{};

  AdmittedRows rows_;
  /// The batch that each partition is part of the way through.
  std::map<Partition, AdmittedRows::Source> sources_;
  uint64_t duplicates_ = 0;
  std::vector<RejectedRow> rejected_;
  std::vector<Receipt> receipts_;
  SourceOffsets offsets_;
  Instant reported_watermark_ = start_of_time;
};

}  // namespace weir
