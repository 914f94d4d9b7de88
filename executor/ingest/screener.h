#pragma once

#include "executor/expression/evaluator.h"
#include "executor/format/decoded_rows.h"
#include "executor/ingest/deduplicator.h"
#include "executor/platform/task_runner.h"
#include "executor/storage/commit.h"

namespace weir {

/// Rows that are fit for their stream, and wait for the gate.
struct ScreenedBatch {
  /// Dense, with the stream's leaves but for its number. `PROCTIME()` columns are still missing.
  Batch batch;
  /// The value of the `WATERMARK` expression for each row, if the stream has one.
  ColumnPtr marks;
  DedupKeys keys;
};

/// What the user should hear about some input, beyond its rows.
struct InputNotes {
  uint64_t rejected = 0;
  std::optional<RejectedRow> first_rejected;
  uint64_t ahead_of_clock = 0;
  ValueErrors errors;
  std::set<std::string> remarks;

  void add(const InputNotes& later);
  /// `keeps_rejected` says whether `sys.rejected` has the skipped rows.
  std::vector<std::string> notices(bool keeps_rejected = true) const;
};

struct ScreenedRows {
  std::vector<ScreenedBatch> batches;
  /// In order of their lines.
  std::vector<RejectedRow> rejected;
  InputNotes notes;
};

/// The part of ingest that needs no state: computes columns, and finds the rows that a stream cannot take.
/// Threads can share it.
class Screener {
 public:
  /// Only the `needed` leaves of the stream, and those that its rules read, are decoded. `stream` must outlive it.
  Screener(const StreamDefinition& stream, std::vector<bool> needed, size_t batch_rows, const Limits& limits,
           std::vector<ValueRange> ranges = {});
  Screener(const StreamDefinition& stream, size_t batch_rows, const Limits& limits);

  /// What input must be decoded into.
  const InputSchema& schema() const { return schema_; }

  /// Throws a UserError for the first bad row, unless the stream skips them. `source` names the input, if not empty.
  ScreenedRows screen(DecodedRows rows, Instant now, const std::string& source, TaskRunner& runner) const;

 private:
  struct Piece;

  Piece screen_batch(DecodedBatch decoded, Instant now) const;
  std::vector<std::pair<Row, std::string>> find_faults(const Batch& input, const Batch& batch, Instant now) const;
  ColumnPtr marks_of(Batch batch, Instant now, InputNotes& notes) const;

  const StreamDefinition& stream_;
  InputSchema schema_;
  std::vector<EvaluatorPtr> columns_;
  EvaluatorPtr watermark_;
};

}  // namespace weir
