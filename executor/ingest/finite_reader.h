#pragma once

#include <deque>

#include "executor/connector/source.h"
#include "executor/ingest/arrival_clock.h"

namespace weir {

/// One pass over input that ends, through a gate of its own. Partitions are merged as if row by row, lowest watermark
/// first, so that each row is judged by its own partition's watermark.
class FiniteReader {
 public:
  /// All arguments must outlive it. Throws a UserError if the input cannot be found.
  FiniteReader(const StreamDefinition& stream, const FiniteSource& source, const Screener& screener,
               ArrivalClock& clock, const StateHome& home);

  /// The next rows, with no stream id and no position; the last has the watermark `end_of_time`.
  std::optional<StreamUpdate> read(TaskRunner& runner);

  /// When the rows last read arrived.
  Instant clock() const { return arrival_; }
  const InputNotes& notes() const { return notes_; }

 private:
  struct Partition {
    std::string name;
    std::unique_ptr<PartitionReader> reader{};
    std::deque<ScreenedBatch> waiting{};
    Row next_row = 0;
  };

  void refill(Gate::Partition index, TaskRunner& runner);

  const FiniteSource& source_;
  const Screener& screener_;
  ArrivalClock& clock_;
  Gate gate_;
  std::deque<Partition> partitions_;
  /// How many partitions share the memory for reading.
  size_t readers_ = 1;
  Instant arrival_;
  InputNotes notes_;
  bool ended_ = false;
};

}  // namespace weir
