#pragma once

#include "executor/commit/committer.h"
#include "executor/dataflow/epoch_source.h"
#include "executor/runtime/log_reading.h"
#include "executor/runtime/object_factory.h"
#include "executor/runtime/registry.h"

namespace weir {

/// Reads the rows that streams already have, for queries and new views. Thread-safe.
class StreamReader {
 public:
  StreamReader(const Log& log, Registry& registry, Committer& committer, ObjectFactory& factory, ArrivalClock& clock,
               TaskRunner& pool);

  // These are for the apply thread. A cut must not outlive its stream.

  /// The stream's updates from `first` on, which the log must still have.
  StreamCut cut_from(const Stream& stream, LogPosition first);
  /// Returns the rows that a query sees now. Rows outside `request.rows` may be left out. A keyed table gives its
  /// present rows, or with `with_history` all the versions that it has kept.
  StreamCut cut_of(Stream& stream, bool with_history, SnapshotRequest request = {});
  /// Throws a UserError if a row of `stream`, from `first` on, needs a version of `table` that has been discarded.
  void check_can_look_up(const Stream& table, const Stream& stream, LogPosition first) const;

  /// Reads a cut as epochs. On any thread but the apply thread, the reading keeps within the memory budget.
  EpochSource read(StreamCut cut, LogReading::Pace pace);

  // The rest is for streams whose source ends, and never for the apply thread.

  /// Reads the source where it lies, decoding only the `needed` leaves. `notes` must outlive the result, and is kept up
  /// to date.
  EpochSource read_in_place(const StreamPtr& stream, std::vector<bool> needed, InputNotes& notes,
                            const ScanBounds& bounds = {});
  /// Copies the source to the log, unless that has been done. From then on the stream's rows are those in the log.
  InputNotes copy_to_log(const StreamPtr& stream, const Cancellation& cancellation);
  /// False for a log in memory, where a copy would only fill the memory.
  bool is_worth_copying() const { return log_.is_durable(); }

  /// Returns a function with which a keyed table's source reads the table's stored rows. Never call that function on
  /// the apply thread.
  StoredRows stored_rows(const std::string& table);

 private:
  void claim_source(Stream& stream);

  const Log& log_;
  Registry& registry_;
  Committer& committer_;
  ObjectFactory& factory_;
  ArrivalClock& clock_;
  TaskRunner& pool_;
  LogReading::Rationing rationing_;
  /// Held while a source is copied to the log.
  std::timed_mutex copying_mutex_;
};

/// What a plan's `bounds` say about the rows of a stream.
RowSelection rows_within(const ScanBounds& bounds, const StreamDefinition& stream);
std::string trimmed_notice(const Stream& stream, const InputGap& gap);
/// Returns the error "a read token cannot …", which ends with `what`.
UserError only_reads(std::string_view what, std::optional<Span> span = {});

}  // namespace weir
