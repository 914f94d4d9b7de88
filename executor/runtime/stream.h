#pragma once

#include "executor/commit/stream_writer.h"
#include "executor/ingest/retained_rows.h"
#include "executor/ingest/time_index.h"
#include "executor/runtime/keyed_table.h"
#include "executor/storage/log.h"

namespace weir {

/// A stream's ledger: what the commits that have been applied add up to. Any thread may use `rules` and the constant
/// members; the others belong to the apply thread.
class Stream {
 public:
  Stream(StreamRulesPtr rules, StreamId stream_id, size_t batch_rows, const StateHome& home,
         const std::shared_ptr<WorkQueue>& apply_thread = nullptr);

  StreamRulesPtr rules() const { return writer->rules(); }
  const StreamDefinition& definition() const { return writer->definition(); }

  /// Adds a logged update to the ledger.
  void add(const StreamUpdate& update, const Commit& commit);
  /// When the stream next has rows to trim. The copy of a finite source replaces that source, so it is never trimmed.
  Instant next_trim() const { return ends ? end_of_time : retained.next_trim(definition()); }
  void trim(Instant clock, const Log& log);
  /// The input that a reader starting now would miss. A keyed table has no gap, because its rows outlast its log.
  InputGap gap() const { return table ? InputGap{} : retained.begin().gap; }
  void relieve();

  /// A source that ends is read in place until it has been copied to the log whole.
  bool is_read_in_place() const { return ends && !status->has_ended(); }
  /// The status that `sys.*` shows.
  StreamStatus& shown_status() { return last_reading && is_read_in_place() ? *last_reading : *status; }

  /// Describes how the stream's rows and state are stored. See planner/plan/signatures.h.
  std::string signature();

  // Call these only in a pause of the committer.

  /// The state that the commit thread uses too.
  std::vector<StateSpace*> shared_state();
  /// Writes the counters, watermarks and indexes, which no `StateTable` holds.
  void save(ByteWriter& out) const;
  void restore(ByteReader& in, const Log& log, LogPosition position);

  const std::string name;
  const StreamId id;
  const std::string state_prefix;
  /// Whether its source is finite.
  const bool ends;
  const std::shared_ptr<StreamStatus> status;
  const StreamWriterPtr writer;
  /// Null unless it has a `PRIMARY KEY` and its log can be trimmed.
  const std::unique_ptr<KeyedTable> table;

  RetainedRows retained;
  TimeIndex times;
  /// The status from the last time that the source was read in place to its end.
  std::unique_ptr<StreamStatus> last_reading;
  /// Whether a source that can be read only once, such as a pipe, has been read.
  bool is_used_up = false;
};

using StreamPtr = std::shared_ptr<Stream>;

}  // namespace weir
