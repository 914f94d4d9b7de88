#pragma once

#include <deque>
#include <semaphore>

#include "executor/dataflow/pipeline.h"
#include "executor/runtime/log_holds.h"

namespace weir {

/// A stream's rows up to one position, and how far time had come after them.
struct StreamCut {
  StreamId stream{};
  /// The parts of the log to read.
  std::deque<TimeIndex::Stretch> stretches;
  Frontier time;
  std::shared_ptr<const LogHold> hold;
  /// For a keyed table: the rows that come before those of the log.
  ResultTable::RowSource base{};
  /// How far time had come before these rows, for a reader that has had earlier ones.
  Frontier start{};
};

/// Reads a `StreamCut` as epochs. For any one thread.
class LogReading {
 public:
  /// Shared by all readers that must keep within the memory budget.
  struct Rationing {
    std::shared_ptr<MemoryBudget> budget;
    /// An update is decoded whole before its size is known, so only a few readers may do that at once.
    std::counting_semaphore<> turns;
  };
  struct Pace {
    /// Commits are merged into one epoch until it has this many rows.
    size_t epoch_rows = 4 * max_batch_rows;
    /// The leaves that are read. If it is empty, all are.
    std::vector<bool> scanned{};
    /// If this is null, the reader never waits for memory and never splits a commit.
    Rationing* rationing = nullptr;
    Cancellation cancellation{};
  };

  LogReading(const Log& log, StreamCut cut, Pace pace);

  /// The rows of each epoch count against the budget until the next is asked for.
  std::optional<Epoch> next();

 private:
  void read_into(Epoch& epoch);
  /// Returns whether the epoch has all of the update.
  bool add_update(const StreamUpdate& update, Instant clock, Epoch& epoch);
  bool can_hold(size_t bytes);
  void add_part(std::span<const Batch> batches, size_t most_rows, Epoch& epoch);

  const Log& log_;
  StreamCut cut_;
  Pace pace_;
  Reservation room_;
  size_t epoch_bytes_ = 0;
  /// The frontier after the last update that was given whole.
  Frontier time_ = cut_.start;
  /// How many rows of the next update have already been given.
  size_t given_rows_ = 0;
  bool has_ended_ = false;
};

}  // namespace weir
