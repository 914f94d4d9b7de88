#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "executor/ingest/gate.h"

namespace weir {

/// A stream's definition, source and screener. An `ALTER STREAM` replaces them together. Threads can share them.
struct StreamRules {
  StreamRules(CatalogEntryPtr catalog_entry, Source rows, size_t batch_rows, const Limits& limits)
      : entry(std::move(catalog_entry)),
        definition(*entry->stream()),
        source(std::move(rows)),
        screener(definition, batch_rows, limits) {}

  const CatalogEntryPtr entry;
  const StreamDefinition& definition;
  const Source source;
  const Screener screener;
};

using StreamRulesPtr = std::shared_ptr<const StreamRules>;

/// The write side of a stream: its gate, and all else that decides whether a request is taken. It belongs to the commit
/// thread, except where it says otherwise.
class StreamWriter {
 public:
  /// `applied` is the stream's status after the commits that have been applied.
  StreamWriter(StreamRulesPtr rules, StreamId stream_id, size_t batch_rows, const StateHome& home,
               std::shared_ptr<StreamStatus> applied);

  /// Any thread may call it.
  StreamRulesPtr rules() const;
  /// The definition changes only in a pause of the committer, so the apply thread may read it too.
  const StreamDefinition& definition() const { return rules_->definition; }
  void alter(StreamRulesPtr rules, Duration elapsed);
  /// Whether the passing of time alone can update the stream.
  bool watches_clock() const;
  bool has_ended() { return ends || gate.watermarks().stream() == end_of_time; }

  /// Call this when a replay has ended.
  void resume(Duration elapsed);
  /// Takes one request whole, as `Gate::admit` does.
  IngestReply admit(ScreenedRows rows, const std::string& partition, Moment now, const SourceProgress& progress);
  /// How many rows the stream has been sent, including duplicates and rejected rows.
  uint64_t offered_rows() const { return offered_rows_; }
  StreamUpdate take_update(LogPosition position, Instant clock);
  /// Forgets the recent receipts up to `applied`, since the stream's status now has them.
  void forget_receipts(LogPosition applied);
  /// Finds a receipt in the updates that `take_update` has returned.
  std::optional<Receipt> find_receipt(const std::string& key, Instant clock);
  /// For the apply thread.
  SourceOffsets applied_offsets() { return applied_->offsets(); }

  // Any thread may call these.

  /// Why the stream takes no rows for now, as the apply thread last decided.
  std::optional<UserError> refusal() const;
  void set_refusal(std::optional<UserError> refusal);
  /// The error from the last attempt to read a live or followed source.
  std::optional<std::string> source_error() const;
  void set_source_error(std::optional<std::string> error);
  /// Whether the source's error will last until the user does something.
  std::atomic<bool> is_source_held = false;
  /// See `FollowingReader::lag_bytes`. It is -1 if the source reports no lag.
  std::atomic<int64_t> source_lag_bytes = -1;
  size_t dedup_bytes() const { return dedup_bytes_; }

  const std::string name;
  const StreamId id;
  /// Whether its source is finite.
  const bool ends;
  Gate gate;
  /// It changes only in a pause of the committer.
  bool is_dropped = false;
  /// Set while a statement reads the stream in order to write to it. Other requests wait until it has written.
  bool is_claimed = false;

 private:
  void count_dedup_bytes();

  std::shared_ptr<StreamStatus> applied_;
  /// The receipts of the commits that may not have been applied yet.
  std::deque<std::pair<LogPosition, Receipt>> recent_receipts_;
  uint64_t offered_rows_ = 0;
  std::atomic<size_t> dedup_bytes_ = 0;

  mutable std::mutex mutex_;
  StreamRulesPtr rules_;
  std::optional<UserError> refusal_;
  std::optional<std::string> source_error_;
};

using StreamWriterPtr = std::shared_ptr<StreamWriter>;

}  // namespace weir
