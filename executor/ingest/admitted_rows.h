#pragma once

#include "executor/column/batch.h"

namespace weir {

/// The rows that a gate has let in since its last update, as runs of the batches that they came in.
class AdmittedRows {
 public:
  using Source = uint32_t;

  explicit AdmittedRows(size_t batch_rows) : batch_rows_(batch_rows) {}

  size_t size() const { return size_; }

  Source add_source(const Batch& batch);
  void add(Source source, Row begin, Row end);

  /// Sets the watermark that stands before the rows from the number `size() + later` on.
  void note_watermark(Instant watermark, size_t later = 0);

  /// Dense batches with their watermarks. Small runs are copied together, and a large whole batch is passed on.
  std::vector<Batch> take(Stamp first);

 private:
  struct Run {
    Source source;
    Row begin;
    Row end;
  };
  struct Step {
    size_t from;
    Instant watermark;
  };

  std::vector<Batch> assemble();

  size_t batch_rows_;
  std::vector<Batch> sources_;
  std::vector<Run> runs_;
  std::vector<Step> steps_;
  size_t size_ = 0;
};

}  // namespace weir
